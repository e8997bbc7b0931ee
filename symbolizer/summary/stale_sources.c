#include "summary/stale_sources.h"

#include "resolve/binary.h"
#include "resolve/installed.h"
#include "source/sources.h"

struct use {
    uintptr_t file; /* interned */
    uint64_t module;
};

struct search {
    const struct sprof_profile *profile;
    struct sprof_sources sources;
    struct sprof_map is_stale; /* by use */
    struct sprof_map stale_files;
    const struct sprof_frame *busiest;
    uint64_t busiest_samples;
    bool failed;
};

/* An installed file has the date of its package, which says nothing about another package's build.
 * 0 when the dates cannot be compared. */
static uint64_t comparable_build_ns(const struct sprof_profile *profile,
                                    const struct sprof_frame *frame)
{
    uint32_t module = frame->function->module;
    if (sprof_is_installed_source(frame->file))
        return 0;
    const struct sprof_binary *binary = sprof_resolver_binary(profile->resolver, module);
    return binary ? sprof_binary_modified_ns(binary) : 0;
}

static bool is_stale(struct search *search, const struct sprof_frame *frame)
{
    struct use use = {(uintptr_t)frame->file, frame->function->module};
    bool added = false;
    bool *verdict = sprof_map_put(&search->is_stale, &use, sizeof(use), &added);
    if (added) {
        uint64_t built_ns = comparable_build_ns(search->profile, frame);
        enum sprof_source_version version = sprof_sources_version(&search->sources, frame->file);
        *verdict = version == SPROF_SOURCE_OTHER ||
                   (version == SPROF_SOURCE_UNPROVEN && built_ns > 0 &&
                    sprof_sources_modified_ns(&search->sources, frame->file) > built_ns);
        search->failed |=
            *verdict && !sprof_map_put(&search->stale_files, &use.file, sizeof(use.file), NULL);
    }
    search->failed |= !verdict;
    return verdict && *verdict;
}

static void visit_location(struct search *search, const struct sprof_location_use *use)
{
    const struct sprof_profile *profile = search->profile;
    if (!use->stack)
        return;
    uint64_t samples = use->self_samples;
    struct sprof_place place = sprof_profile_place(profile, use->stack);
    for (const struct sprof_frame *frame = place.frames; frame < place.frames + place.frame_count;
         frame++) {
        if (frame->file && is_stale(search, frame) &&
            (!search->busiest || samples > search->busiest_samples)) {
            search->busiest = frame;
            search->busiest_samples = samples;
        }
    }
}

static void word(struct search *search, struct sprof_error *note)
{
    const struct sprof_module *module =
        sprof_catalog_module(search->profile->catalog, search->busiest->function->module);
    size_t count = sprof_map_count(&search->stale_files);
    const char *file = search->busiest->file;
    if (sprof_sources_version(&search->sources, file) == SPROF_SOURCE_OTHER)
        sprof_error_set(note, "%.512s is not the version in %.128s, so its text is not shown", file,
                        sprof_module_name(module));
    else
        sprof_error_set(note, "%.512s is newer than %.128s, so its lines may not be those that ran",
                        file, sprof_module_name(module));
    sprof_error_set(note, "%s; pass --source-map with the sources of that build", note->message);
    if (count > 1)
        sprof_error_set(note, "%s (%zu source files are in doubt)", note->message, count);
}

bool sprof_note_stale_sources(const struct sprof_profile *profile, struct sprof_error *note)
{
    struct search search = {.profile = profile,
                            .sources = sprof_sources_empty(profile->input),
                            .is_stale = SPROF_MAP_OF(bool)};
    sprof_sources_use_build(&search.sources, profile->catalog, profile->resolver);
    for (size_t at = 0; at < profile->location_uses.count; at++)
        visit_location(&search, &profile->location_uses.items[at]);
    note->message[0] = '\0';
    if (search.busiest)
        word(&search, note);
    bool ok = !search.failed && !search.sources.failed;
    sprof_sources_clear(&search.sources);
    sprof_map_clear(&search.is_stale);
    sprof_map_clear(&search.stale_files);
    return ok;
}
