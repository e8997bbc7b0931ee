#include "load/builder.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "analysis/accesses.h"
#include "analysis/counts.h"
#include "analysis/names.h"
#include "analysis/states.h"
#include "load/idle_threads.h"
#include "load/merge.h"
#include "load/short_names.h"

enum {
    PROGRESS_STEP = 1000
};

bool sprof_builder_begin(struct sprof_builder *builder, struct sprof_profile *profile,
                         const struct sprof_profile_needs *needs, struct sprof_error *error)
{
    *builder = (struct sprof_builder){
        .profile = profile, .needs = *needs, .command_names = SPROF_MAP_OF(uint32_t)};
    profile->has_only_leaves |=
        needs->only_leaves && !profile->input->focus && !profile->input->own_code;
    return sprof_filter_init(&builder->filter, profile->input, error);
}

void sprof_builder_clear(struct sprof_builder *builder)
{
    sprof_filter_clear(&builder->filter);
    sprof_vec_free(&builder->commands);
    sprof_map_clear(&builder->command_names);
    sprof_burst_finder_clear(&builder->finder);
    sprof_cell_index_clear(&builder->cells);
}

static bool find_profile_event(struct sprof_builder *builder, const struct sprof_event *event,
                               uint32_t *index, struct sprof_error *error)
{
    struct sprof_profile *profile = builder->profile;
    for (*index = 0; *index < profile->events.count; ++*index)
        if (strcasecmp(profile->events.items[*index].name, event->name) == 0)
            return true;
    if (builder->is_replay)
        return sprof_fail(error, SPROF_CHANGED_FILE, builder->recording->path);
    if (*index == SPROF_MAX_EVENTS)
        return sprof_fail(error, "the recordings have more than %d different events: merge fewer",
                          SPROF_MAX_EVENTS);
    struct sprof_profile_event added = {.name = event->name, .meaning = event->meaning};
    return sprof_vec_push(&profile->events, added) || sprof_out_of_memory(error);
}

static bool adopt_new_events(struct sprof_builder *builder, struct sprof_error *error)
{
    struct sprof_recording *recording = builder->recording;
    while (recording->events.count < recording->run.event_count) {
        const struct sprof_event *event = &recording->run.events[recording->events.count];
        struct sprof_recorded_event adopted = {.profile_event = SPROF_NO_ID};
        if (sprof_event_role(event) != SPROF_ROLE_COUNTED &&
            !find_profile_event(builder, event, &adopted.profile_event, error))
            return false;
        if (!sprof_vec_push(&recording->events, adopted))
            return sprof_out_of_memory(error);
    }
    return true;
}

/* Its stack is SPROF_NO_ID when memory runs out. */
static struct sprof_cell cell_of(const struct sprof_builder *builder,
                                 const struct sprof_sample *sample)
{
    struct sprof_cell cell = {
        .stack = sample->stack,
        .event = (uint8_t)sample->event,
        .thread = sample->thread,
        .cpu = builder->needs.cpus ? (uint16_t)SPROF_MIN(sample->cpu, SPROF_CELL_UNKNOWN_CPU) : 0,
        .attributes = sample->attributes,
        .may_be_idle = sprof_may_be_idle(builder->profile, sample)};
    struct sprof_catalog *catalog = builder->profile->recorded;
    if (builder->profile->has_only_leaves)
        cell.stack = sprof_catalog_add_stack(
            catalog, (struct sprof_stack){sprof_catalog_stack_end(catalog, sample->stack),
                                          sprof_catalog_stack(catalog, sample->stack)->location});
    return cell;
}

static void count_progress(struct sprof_builder *builder)
{
    if (++builder->samples_taken % PROGRESS_STEP != 0)
        return;
    char activity[64];
    snprintf(activity, sizeof(activity), "reading%s, at sample %" PRIu64,
             builder->is_replay ? " again" : "", builder->samples_taken);
    sprof_tell_progress(builder->profile->input, activity);
}

static bool place_window(struct sprof_builder *builder, struct sprof_error *error)
{
    struct sprof_time_window *window = &builder->profile->window;
    const struct sprof_recording *recording = builder->recording;
    if (sprof_time_window_has_date(window) && !sprof_has_dates(&recording->run))
        return sprof_fail(error, "%s does not say when it was made: give --time in seconds",
                          recording->path);
    if (!window->origin_ns.known)
        window->origin_ns = recording->start_ns;
    return true;
}

/* Gives the first thread whose process has the same name. False when memory runs out. */
static bool find_command(struct sprof_builder *builder, uint32_t thread, uint32_t *command)
{
    for (uint32_t id = (uint32_t)builder->commands.count; id <= thread; id++) {
        const char *name = sprof_catalog_thread(builder->profile->recorded, id)->process_name;
        bool added = false;
        uint32_t *first = sprof_map_put(&builder->command_names, name, strlen(name), &added);
        if (added)
            *first = id;
        if (!first || !sprof_vec_push(&builder->commands, *first))
            return false;
    }
    *command = builder->commands.items[thread];
    return true;
}

/* Keeps only as much of a cell's thread as is needed. False when memory runs out. */
static bool reduce_thread(struct sprof_builder *builder, struct sprof_cell *cell)
{
    if (builder->needs.threads)
        return true;
    if (builder->needs.commands)
        return find_command(builder, cell->thread, &cell->thread);
    cell->thread = 0;
    return true;
}

/* `kept` is the sample in the profile's terms, or NULL if the filters drop it. */
static bool add_sample(struct sprof_builder *builder, const struct sprof_sample *read,
                       const struct sprof_sample *kept, struct sprof_cost cost)
{
    bool may_be_in_burst =
        sprof_state_of(builder->profile->recorded, read->attributes) == SPROF_STATE_RUNNING;
    if (!kept)
        return !may_be_in_burst || sprof_burst_finder_take(&builder->finder, read, NULL);
    struct sprof_cell_cost added = {cell_of(builder, kept), cost};
    if (!added.cell.may_be_idle && !reduce_thread(builder, &added.cell))
        return false;
    return added.cell.stack != SPROF_NO_ID &&
           (!may_be_in_burst || sprof_burst_finder_take(&builder->finder, read, &added.cell)) &&
           sprof_add_to_cell(&builder->cells, builder->profile, &added);
}

static bool take_sample(void *context, const struct sprof_sample *read, struct sprof_error *error)
{
    struct sprof_builder *builder = context;
    struct sprof_recording *recording = builder->recording;
    count_progress(builder);
    sprof_recording_reach(recording, read->time_ns);
    if (!adopt_new_events(builder, error) || !place_window(builder, error))
        return false;

    struct sprof_recorded_event *event = &recording->events.items[read->event];
    bool follows_leader =
        sprof_event_role(&recording->run.events[read->event]) == SPROF_ROLE_FOLLOWER;
    struct sprof_sample sample = *read;
    sample.event = event->profile_event;
    sample.time_ns = sprof_common_time(&recording->run, read->time_ns);
    bool is_in_window =
        sprof_clip_sample(builder->profile->recorded, &builder->profile->window, &sample);
    struct sprof_cost cost = {!follows_leader, sample.weight,
                              (double)sample.weight * (double)sample.weight};
    if (is_in_window)
        sprof_costs_add(&event->sampled, &cost, 1);
    event->whole_samples++;
    event->whole_weight += (double)read->weight;
    recording->tid_sum +=
        (uint64_t)sprof_catalog_thread(builder->profile->recorded, read->thread)->tid;
    sprof_recording_follow_losses(recording, &builder->profile->window);
    if (sample.event == SPROF_NO_ID)
        return true;
    bool is_kept =
        is_in_window && sprof_filter_keeps(&builder->filter, builder->profile->recorded, &sample);
    if (!builder->is_replay && (!sprof_note_if_thread_ran(builder->profile, read) ||
                                !add_sample(builder, read, is_kept ? &sample : NULL, cost)))
        return sprof_out_of_memory(error);
    is_kept = is_kept && !sprof_may_be_idle(builder->profile, read);
    /* --focus needs names, which come only after the last sample. */
    if (!is_kept || (builder->filter.has_focus && !builder->is_replay))
        return true;
    if (builder->needs.histories &&
        !sprof_links_add(&builder->profile->links, builder->profile->catalog, &sample))
        return sprof_out_of_memory(error);
    const struct sprof_sink *observer = &builder->needs.observer;
    return !observer->take || observer->take(observer->context, &sample, error);
}

struct sprof_sink sprof_builder_sink(struct sprof_builder *builder,
                                     struct sprof_recording *recording)
{
    builder->recording = recording;
    builder->finder = sprof_burst_finder_of(&builder->profile->bursts, recording);
    return (struct sprof_sink){builder, take_sample};
}

bool sprof_builder_end_recording(struct sprof_builder *builder, struct sprof_error *error)
{
    if (!sprof_burst_finder_finish(&builder->finder))
        return sprof_out_of_memory(error);
    return adopt_new_events(builder, error);
}

static bool choose_lead_event(struct sprof_profile *profile,
                              const struct sprof_profile_needs *needs, struct sprof_error *error)
{
    const char *wanted = profile->input->event;
    if (profile->events.count == 0)
        return sprof_fail(error, "%s holds no sampled event", profile->recordings.items[0].path);
    if (needs->data && !sprof_has_data_addresses(profile))
        return sprof_fail(error, "%s does not say which data was touched: record with --data",
                          profile->recordings.items[0].path);
    if (needs->data)
        profile->lead_event = sprof_data_event(profile);
    if (needs->wall_clock || profile->input->states.count > 0) {
        profile->lead_event = sprof_wall_event(profile);
        if (profile->lead_event == SPROF_NO_ID)
            return sprof_fail(error,
                              "%s does not say what its threads wait for: record with --wall",
                              profile->recordings.items[0].path);
    }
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

static bool resolve(struct sprof_profile *profile, const struct sprof_profile_needs *needs,
                    struct sprof_error *error)
{
    struct sprof_resolver_options options = sprof_resolver_options_of(profile->input);
    if (!profile->resolver)
        profile->resolver =
            sprof_resolver_new(profile->rebased ? profile->rebased : profile->catalog, &options);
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
    size_t kept = 0;
    for (size_t i = 0; i < profile->cells.count; i++)
        if (sprof_filter_is_focused(filter, profile->cells.items[i].cell.stack))
            profile->cells.items[kept++] = profile->cells.items[i];
    profile->cells.count = kept;
}

/* The cells that stay may then repeat each other. False when memory runs out. */
static bool settle_idleness(struct sprof_builder *builder)
{
    struct sprof_profile *profile = builder->profile;
    bool ok = sprof_drop_idle_threads(profile);
    for (size_t i = 0; ok && i < profile->cells.count; i++) {
        struct sprof_cell *cell = &profile->cells.items[i].cell;
        ok = !cell->may_be_idle || reduce_thread(builder, cell);
        cell->may_be_idle = false;
    }
    return ok;
}

/* Gives cells the stacks of own code, if wanted, and merges those that have become the same. */
static bool merge_cells(struct sprof_profile *profile)
{
    if (!profile->input->own_code && sprof_wall_event(profile) == SPROF_NO_ID)
        return true;
    if (profile->input->own_code &&
        !sprof_own_code_init(&profile->own, profile->catalog, profile->resolver,
                             profile->input->own_dirs))
        return false;
    /* Cells only merge, so the new ones never overtake the old. */
    struct sprof_cell_index index = {0};
    size_t count = profile->cells.count;
    profile->cells.count = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        struct sprof_cell_cost recorded = profile->cells.items[i];
        recorded.cell.stack = sprof_own_stack(&profile->own, recorded.cell.stack);
        ok = sprof_add_to_cell(&index, profile, &recorded);
    }
    sprof_cell_index_clear(&index);
    return ok;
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

bool sprof_builder_finish(struct sprof_builder *builder, struct sprof_error *error)
{
    struct sprof_profile *profile = builder->profile;
    sprof_cell_index_clear(&builder->cells);
    sprof_tell_progress(profile->input, "finding names and lines");
    if (!choose_lead_event(profile, &builder->needs, error) ||
        !resolve(profile, &builder->needs, error) ||
        !sprof_filter_focus(&builder->filter, profile, error))
        return false;
    sprof_tell_progress(profile->input, "adding up");
    drop_unfocused_cells(profile, &builder->filter);
    sprof_scale_cells(profile);
    if (!settle_idleness(builder) || !merge_cells(profile) || !sprof_profile_add_up(profile))
        return sprof_out_of_memory(error);
    settle_bursts(profile, &builder->filter);
    return true;
}
