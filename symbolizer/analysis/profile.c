#include "analysis/profile.h"

static const struct sprof_function truncated = {.id = SPROF_NO_ID,
                                                .module = SPROF_NO_ID,
                                                .name = "[truncated]",
                                                .short_name = "[truncated]",
                                                .is_named = true};
static const struct sprof_frame truncated_frame = {.function = &truncated};

struct sprof_profile sprof_profile_empty(const struct sprof_input *input,
                                         struct sprof_catalog *catalog)
{
    return (struct sprof_profile){.input = input, .catalog = catalog, .recorded = catalog};
}

const struct sprof_cost *sprof_profile_self(const struct sprof_profile *profile, uint32_t stack)
{
    return sprof_stack_self(&profile->stack_costs, stack);
}

const struct sprof_cost *sprof_profile_total(const struct sprof_profile *profile, uint32_t stack)
{
    return sprof_stack_total(&profile->stack_costs, stack);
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
    if (stack >= SPROF_FIRST_STACK)
        return place_of(profile, sprof_catalog_stack(profile->catalog, stack)->location);
    return (struct sprof_place){.frames = &truncated_frame,
                                .frame_count = sprof_stack_is_cut((enum sprof_stack_end)stack)};
}

struct sprof_frame_cursor sprof_frames_of(const struct sprof_profile *profile, uint32_t stack)
{
    return (struct sprof_frame_cursor){profile, stack, sprof_profile_place(profile, stack), 0};
}

const struct sprof_frame *sprof_next_frame(struct sprof_frame_cursor *cursor)
{
    if (cursor->passed == cursor->place.frame_count && cursor->stack >= SPROF_FIRST_STACK)
        *cursor = sprof_frames_of(
            cursor->profile, sprof_catalog_stack(cursor->profile->catalog, cursor->stack)->caller);
    return cursor->passed < cursor->place.frame_count ? &cursor->place.frames[cursor->passed++]
                                                      : NULL;
}

bool sprof_profile_place_at(struct sprof_profile *profile, uint32_t module, uint64_t offset,
                            struct sprof_place *place)
{
    uint32_t known = sprof_catalog_count(profile->catalog, SPROF_LOCATIONS);
    uint32_t location = sprof_catalog_add_location(
        profile->catalog, (struct sprof_location){.offset = offset, .module = module});
    struct sprof_error out_of_memory;
    if (location == SPROF_NO_ID ||
        (location >= known && !sprof_resolver_update(profile->resolver, &out_of_memory)) ||
        !sprof_own_code_update(&profile->own, profile->resolver))
        return false;
    *place = place_of(profile, location);
    return true;
}

enum sprof_event_unit sprof_profile_unit(const struct sprof_profile *profile, uint32_t event)
{
    for (size_t r = 0; r < profile->recordings.count; r++) {
        const struct sprof_recording *recording = &profile->recordings.items[r];
        for (size_t i = 0; i < recording->events.count; i++)
            if (recording->events.items[i].profile_event == event)
                return sprof_event_unit(&recording->run.events[i]);
    }
    return SPROF_UNIT_COUNT;
}

const struct sprof_module *sprof_profile_module(const struct sprof_profile *profile, uint32_t id)
{
    if (id == SPROF_NO_ID)
        return NULL;
    return sprof_catalog_module(profile->catalog, profile->merged_modules.items[id]);
}

const struct sprof_function *sprof_profile_function(const struct sprof_profile *profile,
                                                    const struct sprof_frame *frame)
{
    if (frame->function->id >= profile->merged_functions.count) /* named since, and in no sample */
        return frame->function;
    return &profile->functions.items[profile->merged_functions.items[frame->function->id]];
}

struct sprof_resolver_options sprof_resolver_options_of(const struct sprof_input *input)
{
    return (struct sprof_resolver_options){.symfs = input->symfs,
                                           .debug_dirs = input->debug_dirs.items,
                                           .debug_dir_count = input->debug_dirs.count};
}

void sprof_tell_progress(const struct sprof_input *input, const char *activity)
{
    if (input->take_progress)
        input->take_progress(input->note_context, activity);
}

bool sprof_profile_add_up(struct sprof_profile *profile)
{
    const struct sprof_catalog *catalog = profile->catalog;
    const struct sprof_cell_cost *cells = profile->cells.items;
    if (!sprof_stack_costs_fill(&profile->stack_costs, catalog, cells, profile->cells.count,
                                profile->events.count) ||
        !sprof_vec_resize(&profile->location_uses, sprof_catalog_count(catalog, SPROF_LOCATIONS)))
        return false;
    for (size_t i = 0; i < profile->cells.count; i++) {
        sprof_costs_add(&profile->events.items[cells[i].cell.event].kept, &cells[i].cost, 1);
        uint32_t location = sprof_catalog_stack(catalog, cells[i].cell.stack)->location;
        profile->location_uses.items[location].self_samples += cells[i].cost.samples;
    }
    uint32_t stack_count = sprof_catalog_count(catalog, SPROF_STACKS);
    for (uint32_t stack = SPROF_FIRST_STACK; stack < stack_count; stack++) {
        uint64_t samples = sprof_profile_samples(profile, sprof_profile_total(profile, stack));
        struct sprof_location_use *use =
            &profile->location_uses.items[sprof_catalog_stack(catalog, stack)->location];
        if (samples > use->busiest_samples) {
            use->busiest_samples = samples;
            use->stack = stack;
        }
    }
    return true;
}

void sprof_profile_clear(struct sprof_profile *profile)
{
    for (size_t i = 0; i < profile->recordings.count; i++)
        sprof_recording_clear(&profile->recordings.items[i]);
    for (size_t i = 0; i < profile->outside.count; i++)
        sprof_recording_clear(&profile->outside.items[i]);
    sprof_vec_free(&profile->outside);
    sprof_vec_free(&profile->recordings);
    sprof_vec_free(&profile->events);
    sprof_vec_free(&profile->cells);
    sprof_vec_free(&profile->idle.has_run);
    sprof_vec_free(&profile->location_uses);
    sprof_vec_free(&profile->bursts.samples);
    sprof_own_code_clear(&profile->own);
    sprof_links_clear(&profile->links);
    sprof_stack_costs_clear(&profile->stack_costs);
    sprof_vec_free(&profile->merged_modules);
    sprof_vec_free(&profile->merged_functions);
    sprof_arena_clear(&profile->texts);
    sprof_vec_free(&profile->functions);
    sprof_resolver_free(profile->resolver);
    sprof_catalog_free(profile->rebased);
    sprof_catalog_free(profile->recorded);
    *profile = (struct sprof_profile){0};
}
