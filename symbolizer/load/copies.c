#include "load/copies.h"

#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

#include "load/read.h"
#include "sprof/copies.h"

/* Files are compared sample by sample only if they start in the same nanosecond, or one is cut. */
struct candidate {
    struct sprof_recording head; /* as far as the first sample */
    bool is_readable;            /* what is wrong with a file is told when it is read in earnest */
    bool has_prints;
    SPROF_VEC(uint64_t) prints; /* a hash of each sample, sorted */
    uint32_t attachment_count;  /* a pack has more than its original */
    bool is_left_out;
};

struct printer {
    struct candidate *candidate;
    const struct sprof_catalog *catalog;
    bool failed;
};

static bool is_regular_file(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* A perf.data that was cut short has lost its properties. */
static bool contradict(const struct sprof_run *a, const struct sprof_run *b, const char *key)
{
    const char *first = sprof_run_property(a, key);
    const char *second = sprof_run_property(b, key);
    return first && second && strcmp(first, second) != 0;
}

static bool start_alike(const struct sprof_run *a, const struct sprof_run *b)
{
    return a->tallies[SPROF_RUN_START_NS].value == b->tallies[SPROF_RUN_START_NS].value &&
           !contradict(a, b, SPROF_PROPERTY_HOST) && !contradict(a, b, SPROF_PROPERTY_RECORDER);
}

/* perf writes one CPU's samples after another's, so a cut may take the earliest with it. */
static bool may_overlap(const struct sprof_run *a, const struct sprof_run *b)
{
    bool is_one_cut =
        !sprof_run_property(a, SPROF_PROPERTY_HOST) != !sprof_run_property(b, SPROF_PROPERTY_HOST);
    return is_one_cut || start_alike(a, b);
}

/* Callers depend on the binaries at hand, a pack moves all addresses but those in files, and a cut
 * may take the mappings. So the address counts only where there is no time to go by. */
static bool add_print(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    struct printer *printer = context;
    const struct sprof_catalog *catalog = printer->catalog;
    const struct sprof_location *leaf =
        sprof_catalog_location(catalog, sprof_catalog_stack(catalog, sample->stack)->location);
    bool is_in_file = sprof_catalog_module(catalog, leaf->module)->kind == SPROF_MODULE_FILE;
    const uint64_t traits[] = {sample->time_ns, sample->weight, sample->cpu,
                               (uint64_t)sprof_catalog_thread(catalog, sample->thread)->tid,
                               is_in_file && sample->time_ns == 0 ? leaf->offset : 0};
    printer->failed =
        !sprof_vec_push(&printer->candidate->prints, XXH3_64bits(traits, sizeof(traits)));
    return !printer->failed || sprof_out_of_memory(error);
}

static int by_value(const void *left, const void *right)
{
    return SPROF_COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static bool take_prints(const struct sprof_input *input, struct candidate *candidate)
{
    if (candidate->has_prints)
        return true;
    struct sprof_catalog *catalog = sprof_catalog_new();
    if (!catalog)
        return false;
    struct printer printer = {.candidate = candidate, .catalog = catalog};
    struct sprof_recording whole = {.path = candidate->head.path};
    struct sprof_error ignored;
    candidate->is_readable =
        sprof_read_recording(input, catalog, &whole, (struct sprof_sink){&printer, add_print},
                             SPROF_READ_LEAVES, &ignored);
    candidate->has_prints = true;
    candidate->attachment_count = sprof_catalog_count(catalog, SPROF_ATTACHMENTS);
    sprof_vec_sort(&candidate->prints, by_value);
    sprof_recording_clear(&whole);
    sprof_catalog_free(catalog);
    return !printer.failed;
}

static bool holds(const struct candidate *whole, const struct candidate *part)
{
    size_t found = 0;
    for (size_t i = 0; i < whole->prints.count && found < part->prints.count; i++)
        found += whole->prints.items[i] == part->prints.items[found];
    /* With neither a common start nor a sample, nothing ties it to another. */
    return found == part->prints.count &&
           (found > 0 || (part->head.run.tallies[SPROF_RUN_START_NS].known &&
                          start_alike(&whole->head.run, &part->head.run)));
}

static bool is_fuller(const struct candidate *a, const struct candidate *b)
{
    return a->prints.count != b->prints.count ? a->prints.count > b->prints.count
                                              : a->attachment_count > b->attachment_count;
}

static bool compare(const struct sprof_input *input, struct candidate *earlier,
                    struct candidate *later, struct sprof_run *notes)
{
    if (earlier->is_left_out || later->is_left_out || !earlier->is_readable ||
        !later->is_readable || !may_overlap(&earlier->head.run, &later->head.run))
        return true;
    if (!take_prints(input, earlier) || !take_prints(input, later))
        return false;
    const struct candidate *kept = is_fuller(later, earlier) ? later : earlier;
    struct candidate *copy = kept == later ? earlier : later;
    copy->is_left_out = kept->is_readable && copy->is_readable && holds(kept, copy);
    return !copy->is_left_out ||
           sprof_run_note(notes, "%s was left out, since its samples are in %s", copy->head.path,
                          kept->head.path);
}

bool sprof_leave_out_copies(struct sprof_profile *profile, struct sprof_run *notes)
{
    size_t count = profile->recordings.count;
    if (count < 2)
        return true;
    struct candidate *candidates = calloc(count, sizeof(*candidates));
    if (!candidates)
        return false;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        struct sprof_recording *head = &candidates[i].head;
        struct sprof_error error = {""};
        head->path = profile->recordings.items[i].path;
        candidates[i].is_readable =
            is_regular_file(head->path) && sprof_peek_recording(profile->input, head, &error);
        ok = strcmp(error.message, "out of memory") != 0;
        for (size_t earlier = 0; ok && earlier < i; earlier++)
            ok = compare(profile->input, &candidates[earlier], &candidates[i], notes);
    }
    profile->recordings.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!candidates[i].is_left_out)
            profile->recordings.items[profile->recordings.count++] = profile->recordings.items[i];
        sprof_recording_clear(&candidates[i].head);
        sprof_vec_free(&candidates[i].prints);
    }
    free(candidates);
    return ok;
}

bool sprof_keep_originals(const struct sprof_input *input, const char **kept, size_t *count)
{
    struct sprof_profile list = {.input = input};
    struct sprof_run notes = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < input->paths.count; i++)
        ok = sprof_vec_push(&list.recordings,
                            (struct sprof_recording){.path = input->paths.items[i]});
    ok = ok && sprof_leave_out_copies(&list, &notes);
    for (*count = 0; ok && *count < list.recordings.count; ++*count)
        kept[*count] = list.recordings.items[*count].path;
    for (uint32_t i = 0; ok && input->take_note && i < notes.note_count; i++)
        input->take_note(input->note_context, notes.notes[i]);
    sprof_run_clear(&notes);
    sprof_vec_free(&list.recordings);
    return ok;
}

static bool sum_alike(const struct sprof_recording *a, const struct sprof_recording *b)
{
    bool is_alike = a->events.count > 0 && b->events.count > 0 && a->tid_sum == b->tid_sum;
    for (size_t i = 0; is_alike && i < SPROF_MIN(a->events.count, b->events.count); i++)
        is_alike = a->events.items[i].whole_weight == b->events.items[i].whole_weight;
    return is_alike;
}

bool sprof_check_piped_copies(const struct sprof_profile *profile, struct sprof_error *error)
{
    const struct sprof_recording *first = profile->recordings.items;
    const struct sprof_recording *end = first + profile->recordings.count;
    for (const struct sprof_recording *piped = first; piped < end; piped++) {
        if (is_regular_file(piped->path))
            continue;
        bool has_start = piped->run.tallies[SPROF_RUN_START_NS].known;
        for (const struct sprof_recording *other = first; other < end; other++)
            if (other != piped && start_alike(&piped->run, &other->run) &&
                (has_start || sum_alike(piped, other)))
                return sprof_fail(error, "%s and %s are the same recording: name only one",
                                  piped->path, other->path);
    }
    return true;
}
