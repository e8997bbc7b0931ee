#include "analysis/profile.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "analysis/counts.h"
#include "analysis/filter.h"
#include "analysis/intake.h"
#include "analysis/merge.h"
#include "analysis/names.h"
#include "analysis/rebased.h"
#include "analysis/short_names.h"
#include "analysis/titles.h"

static struct sprof_cost *costs_of(const struct sprof_profile *profile, uint32_t stack)
{
    return profile->stack_costs.items + (size_t)stack * 2 * profile->events.count;
}

const struct sprof_cost *sprof_profile_self(const struct sprof_profile *profile, uint32_t stack)
{
    return costs_of(profile, stack);
}

const struct sprof_cost *sprof_profile_total(const struct sprof_profile *profile, uint32_t stack)
{
    return costs_of(profile, stack) + profile->events.count;
}

uint64_t sprof_profile_samples(const struct sprof_profile *profile, const struct sprof_cost *costs)
{
    uint64_t samples = 0;
    for (size_t i = 0; i < profile->events.count; i++)
        samples += costs[i].samples;
    return samples;
}

static struct sprof_place apply_no_inline(const struct sprof_profile *profile,
                                          struct sprof_place place)
{
    if (profile->input->no_inline) {
        place.frames += place.frame_count - 1;
        place.frame_count = 1;
    }
    return place;
}

static struct sprof_place place_of(const struct sprof_profile *profile, uint32_t location)
{
    const struct sprof_place *own = sprof_own_place(&profile->own, location);
    return apply_no_inline(profile,
                           own ? *own : *sprof_resolver_place(profile->resolver, location));
}

struct sprof_place sprof_profile_place_with_libraries(const struct sprof_profile *profile,
                                                      uint32_t stack)
{
    uint32_t location = sprof_catalog_stack(profile->catalog, stack)->location;
    return apply_no_inline(profile, *sprof_resolver_place(profile->resolver, location));
}

struct sprof_place sprof_profile_place(const struct sprof_profile *profile, uint32_t stack)
{
    return place_of(profile, sprof_catalog_stack(profile->catalog, stack)->location);
}

bool sprof_profile_place_at(const struct sprof_profile *profile, uint32_t module, uint64_t offset,
                            struct sprof_place *place)
{
    uint32_t known = sprof_catalog_count(profile->catalog, SPROF_LOCATIONS);
    uint32_t location = sprof_catalog_add_location(
        profile->catalog, (struct sprof_location){.offset = offset, .module = module});
    struct sprof_error out_of_memory;
    if (location == SPROF_NO_ID ||
        (location >= known && !sprof_resolver_update(profile->resolver, &out_of_memory)) ||
        !sprof_own_code_update((struct sprof_own_code *)&profile->own, profile->resolver))
        return false;
    *place = place_of(profile, location);
    return true;
}

bool sprof_profile_is_clock(const struct sprof_profile *profile, uint32_t event)
{
    for (size_t r = 0; r < profile->recordings.count; r++) {
        const struct sprof_recording *recording = &profile->recordings.items[r];
        for (size_t i = 0; i < recording->events.count; i++)
            if (recording->events.items[i].profile_event == event)
                return sprof_event_unit(&recording->run.events[i]) == SPROF_UNIT_CPU_NS;
    }
    return false;
}

const struct sprof_module *sprof_profile_module(const struct sprof_profile *profile, uint32_t id)
{
    return sprof_catalog_module(profile->catalog, profile->merged_modules.items[id]);
}

const struct sprof_function *sprof_profile_function(const struct sprof_profile *profile,
                                                    const struct sprof_frame *frame)
{
    if (frame->function->id >= profile->merged_functions.count) /* named since, and in no sample */
        return frame->function;
    return sprof_resolver_function(profile->resolver,
                                   profile->merged_functions.items[frame->function->id]);
}

static bool choose_lead_event(struct sprof_profile *profile, struct sprof_error *error)
{
    const char *wanted = profile->input->event;
    if (profile->events.count == 0)
        return sprof_fail(error, "%s holds no sampled event", profile->recordings.items[0].path);
    if (!wanted)
        return true;
    struct sprof_name_list known = {0};
    size_t stem_matches = 0;
    for (uint32_t i = 0; i < profile->events.count; i++) {
        const char *name = profile->events.items[i].name;
        size_t size = strlen(wanted);
        /* "cycles" also stands for "cycles:u" or "cycles/period=9/", if only one is there. */
        if (strncasecmp(name, wanted, size) == 0 && strchr(":/", name[size])) {
            profile->lead_event = i;
            if (name[size] == '\0')
                return true;
            stem_matches++;
        }
        sprof_name_list_add(&known, name);
    }
    if (stem_matches == 1)
        return true;
    return sprof_fail(error, "no event \"%s\" was sampled: choose from %s", wanted, known.text);
}

struct sprof_resolver_options sprof_resolver_options_of(const struct sprof_input *input)
{
    return (struct sprof_resolver_options){.symfs = input->symfs,
                                           .debug_dirs = input->debug_dirs.items,
                                           .debug_dir_count = input->debug_dirs.count};
}

static bool resolve(struct sprof_profile *profile, const struct sprof_profile_needs *needs,
                    struct sprof_error *error)
{
    struct sprof_resolver_options options = sprof_resolver_options_of(profile->input);
    profile->resolver = sprof_resolver_new(profile->catalog, &options);
    if (!profile->resolver)
        return sprof_out_of_memory(error);
    if (!sprof_resolver_update(profile->resolver, error))
        return false;
    return (sprof_merge_builds(profile, needs->plain_jit_names) &&
            sprof_choose_short_names(profile)) ||
           sprof_out_of_memory(error);
}

static void drop_unfocused_cells(struct sprof_profile *profile,
                                 const struct sprof_sample_filter *filter)
{
    for (size_t i = sprof_map_count(&profile->cells); i-- > 0;) {
        struct sprof_cost *cost = sprof_map_at(&profile->cells, i);
        const struct sprof_cell *cell = sprof_map_key(cost);
        if (!sprof_filter_is_focused(filter, cell->stack))
            sprof_map_remove(&profile->cells, cost);
    }
}

static bool charge_own_code(struct sprof_profile *profile)
{
    if (!sprof_own_code_init(&profile->own, profile->catalog, profile->resolver,
                             profile->input->own_dirs))
        return false;
    struct sprof_map recorded = profile->cells;
    profile->cells = SPROF_MAP_OF(struct sprof_cost);
    bool ok = true;
    for (size_t i = 0; ok && i < sprof_map_count(&recorded); i++) {
        const struct sprof_cost *cost = sprof_map_at(&recorded, i);
        struct sprof_cell cell = *(const struct sprof_cell *)sprof_map_key(cost);
        cell.stack = sprof_own_stack(&profile->own, cell.stack);
        struct sprof_cost *sum = sprof_map_put(&profile->cells, &cell, sizeof(cell), NULL);
        if (sum)
            sprof_costs_add(sum, cost, 1);
        ok = sum;
    }
    sprof_map_clear(&recorded);
    return ok;
}

static bool add_up_stacks(struct sprof_profile *profile)
{
    size_t events = profile->events.count;
    uint32_t stack_count = sprof_catalog_count(profile->catalog, SPROF_STACKS);
    if (!sprof_vec_resize(&profile->stack_costs, (size_t)stack_count * 2 * events))
        return false;
    for (size_t i = 0; i < sprof_map_count(&profile->cells); i++) {
        const struct sprof_cost *cost = sprof_map_at(&profile->cells, i);
        const struct sprof_cell *cell = sprof_map_key(cost);
        sprof_costs_add(costs_of(profile, cell->stack) + cell->event, cost, 1);
        sprof_costs_add(&profile->events.items[cell->event].kept, cost, 1);
    }
    /* A stack's id is above its caller's, so its total is complete by the time it is passed up. */
    for (uint32_t stack = stack_count - 1; stack >= SPROF_FIRST_STACK; stack--) {
        struct sprof_cost *self = costs_of(profile, stack);
        uint32_t caller = sprof_catalog_stack(profile->catalog, stack)->caller;
        sprof_costs_add(self + events, self, events);
        sprof_costs_add(costs_of(profile, caller) + events, self + events, events);
    }
    return true;
}

/* Does to the samples of bursts what was done to their cells, and measures each event's. */
static void settle_bursts(struct sprof_profile *profile, const struct sprof_sample_filter *filter)
{
    struct sprof_bursts *bursts = &profile->bursts;
    struct sprof_burst_sum all[SPROF_MAX_EVENTS] = {0};
    struct sprof_burst_sum focused[SPROF_MAX_EVENTS] = {0};
    for (size_t i = 0; i < bursts->samples.count; i++) {
        const struct sprof_burst_sample *sample = &bursts->samples.items[i];
        uint32_t event = sample->cell.event;
        sprof_burst_sum_add(&all[event], sample);
        if (sprof_filter_is_focused(filter, sample->cell.stack))
            sprof_burst_sum_add(&focused[event], sample);
        double *largest = &profile->events.items[event].largest_burst;
        *largest = fmax(*largest, all[event].last_burst_weight);
    }
    for (size_t i = 0; i < profile->events.count; i++) {
        struct sprof_profile_event *event = &profile->events.items[i];
        event->burst_variance =
            sprof_bursts_variance(bursts, &focused[i], event->kept, event->largest_burst);
    }
    size_t kept = 0;
    for (size_t i = 0; i < bursts->samples.count; i++) {
        struct sprof_burst_sample sample = bursts->samples.items[i];
        if (!sprof_filter_is_focused(filter, sample.cell.stack))
            continue;
        sample.cell.stack = sprof_own_stack(&profile->own, sample.cell.stack);
        bursts->samples.items[kept++] = sample;
    }
    bursts->samples.count = kept;
}

struct observers {
    struct sprof_profile *profile;
    const struct sprof_profile_needs *needs;
};

static bool link_and_observe(void *context, const struct sprof_sample *sample,
                             struct sprof_error *error)
{
    const struct observers *observers = context;
    const struct sprof_sink *other = &observers->needs->observer;
    if (!sprof_links_add(&observers->profile->links, observers->profile->catalog, sample))
        return sprof_out_of_memory(error);
    return !other->take || other->take(other->context, sample, error);
}

static bool redact(struct sprof_profile *profile, struct sprof_error *error)
{
    profile->catalog = sprof_rebased_catalog(profile->recorded);
    bool ok = profile->catalog != NULL;
    for (size_t i = 0; ok && !profile->input->arguments && i < profile->recordings.count; i++)
        ok = sprof_drop_arguments(&profile->recordings.items[i].run, profile->catalog);
    return ok || sprof_out_of_memory(error);
}

static bool load(struct sprof_profile *profile, struct sprof_sample_filter *filter,
                 const struct sprof_profile_needs *needs, bool redacts, struct sprof_error *error)
{
    /* --focus needs names, which come only after the last sample. */
    struct observers observers = {profile, needs};
    struct sprof_sink observer =
        needs->histories ? (struct sprof_sink){&observers, link_and_observe} : needs->observer;
    bool observe_later = profile->input->focus && observer.take;
    struct sprof_profile_needs first_pass = *needs;
    first_pass.observer = observe_later ? (struct sprof_sink){0} : observer;
    if (!sprof_intake_read(profile, filter, &first_pass, error) ||
        !choose_lead_event(profile, error) || (redacts && !redact(profile, error)) ||
        !resolve(profile, needs, error) || !sprof_filter_focus(filter, profile, error))
        return false;
    drop_unfocused_cells(profile, filter);
    sprof_scale_cells(profile);
    if ((profile->input->own_code && !charge_own_code(profile)) || !add_up_stacks(profile))
        return sprof_out_of_memory(error);
    settle_bursts(profile, filter);
    profile->window_origin_ns = filter->window.origin_ns;
    return !observe_later || sprof_intake_replay(profile, filter, observer, "--focus", error);
}

bool sprof_profile_replay(const struct sprof_profile *profile, struct sprof_sink observer,
                          const char *purpose, struct sprof_error *error)
{
    struct sprof_sample_filter filter;
    bool ok = sprof_filter_init(&filter, profile->input, error) &&
              sprof_filter_focus(&filter, profile, error);
    filter.window.origin_ns = profile->window_origin_ns;
    /* A replay finds every event known, and so changes nothing. */
    ok = ok &&
         sprof_intake_replay((struct sprof_profile *)profile, &filter, observer, purpose, error);
    sprof_filter_clear(&filter);
    return ok;
}

static bool load_input(struct sprof_profile *profile, const struct sprof_input *input,
                       const struct sprof_profile_needs *needs, bool redacts,
                       struct sprof_error *error)
{
    *profile = (struct sprof_profile){
        .input = input, .catalog = sprof_catalog_new(), .cells = SPROF_MAP_OF(struct sprof_cost)};
    if (!profile->catalog)
        return sprof_out_of_memory(error);
    profile->recorded = profile->catalog;
    struct sprof_sample_filter filter;
    bool ok =
        sprof_filter_init(&filter, input, error) && load(profile, &filter, needs, redacts, error);
    sprof_filter_clear(&filter);
    return ok;
}

bool sprof_profile_load(struct sprof_profile *profile, const struct sprof_input *input,
                        const struct sprof_profile_needs *needs, struct sprof_error *error)
{
    return load_input(profile, input, needs, true, error);
}

bool sprof_profile_load_unredacted(struct sprof_profile *profile, const struct sprof_input *input,
                                   const struct sprof_profile_needs *needs,
                                   struct sprof_error *error)
{
    return load_input(profile, input, needs, false, error);
}

void sprof_profile_clear(struct sprof_profile *profile)
{
    for (size_t i = 0; i < profile->recordings.count; i++)
        sprof_recording_clear(&profile->recordings.items[i]);
    sprof_vec_free(&profile->recordings);
    sprof_vec_free(&profile->events);
    sprof_map_clear(&profile->cells);
    sprof_vec_free(&profile->bursts.samples);
    sprof_own_code_clear(&profile->own);
    sprof_links_clear(&profile->links);
    sprof_vec_free(&profile->stack_costs);
    sprof_vec_free(&profile->merged_modules);
    sprof_vec_free(&profile->merged_functions);
    sprof_arena_clear(&profile->short_names);
    if (profile->resolver)
        sprof_resolver_free(profile->resolver);
    if (profile->catalog != profile->recorded)
        sprof_catalog_free(profile->catalog);
    sprof_catalog_free(profile->recorded);
    *profile = (struct sprof_profile){0};
}
