#include "load/idle_threads.h"

#include "analysis/states.h"

/* A thread has an entry in the catalog for each of its names. */
struct thread_id {
    int32_t pid;
    int32_t tid;
};

static const uint64_t *values_of(const struct sprof_profile *profile,
                                 const struct sprof_sample *sample)
{
    return sprof_catalog_attributes(profile->recorded, sample->attributes)->values;
}

bool sprof_note_if_thread_ran(struct sprof_profile *profile, const struct sprof_sample *sample)
{
    struct sprof_idle_threads *idle = &profile->idle;
    if (sample->thread >= idle->has_run.count &&
        !sprof_vec_resize(&idle->has_run, (size_t)sample->thread + 1))
        return false;
    const uint64_t *values = values_of(profile, sample);
    idle->has_run.items[sample->thread] |=
        values[SPROF_ATTRIBUTE_STATE] && !values[SPROF_ATTRIBUTE_DORMANT];
    return true;
}

static bool may_be_idle(const struct sprof_profile *profile, uint32_t thread)
{
    return !profile->idle.has_run.items[thread] && !profile->input->idle &&
           profile->input->tids.count == 0;
}

bool sprof_may_be_idle(const struct sprof_profile *profile, const struct sprof_sample *sample)
{
    return values_of(profile, sample)[SPROF_ATTRIBUTE_STATE] &&
           may_be_idle(profile, sample->thread);
}

static struct thread_id id_of(const struct sprof_profile *profile, uint32_t thread)
{
    const struct sprof_thread *entry = sprof_catalog_thread(profile->recorded, thread);
    return (struct thread_id){entry->pid, entry->tid};
}

static bool share_among_names(struct sprof_profile *profile)
{
    bool *has_run = profile->idle.has_run.items;
    struct sprof_map ran = {0};
    bool ok = true;
    for (uint32_t thread = 0; ok && thread < profile->idle.has_run.count; thread++) {
        struct thread_id id = id_of(profile, thread);
        ok = !has_run[thread] || sprof_map_put(&ran, &id, sizeof(id), NULL);
    }
    for (uint32_t thread = 0; ok && thread < profile->idle.has_run.count; thread++) {
        struct thread_id id = id_of(profile, thread);
        has_run[thread] = sprof_map_find(&ran, &id, sizeof(id)) != NULL;
    }
    sprof_map_clear(&ran);
    return ok;
}

static bool count_idle(struct sprof_profile *profile, const struct sprof_cell_cost *dropped,
                       struct sprof_map *counted)
{
    struct thread_id id = id_of(profile, dropped->cell.thread);
    bool is_new;
    bool *is_stuck = sprof_map_put(counted, &id, sizeof(id), &is_new);
    if (!is_stuck)
        return false;
    profile->idle.samples += dropped->cost.samples;
    profile->idle.count += is_new;
    enum sprof_thread_state state = sprof_state_of(profile->recorded, dropped->cell.attributes);
    if (!*is_stuck && (state == SPROF_STATE_LOCK || state == SPROF_STATE_DISK)) {
        *is_stuck = true;
        profile->idle.stuck_count++;
    }
    return true;
}

bool sprof_drop_idle_threads(struct sprof_profile *profile)
{
    if (sprof_wall_event(profile) == SPROF_NO_ID)
        return true;
    struct sprof_map counted = SPROF_MAP_OF(bool);
    bool ok = share_among_names(profile);
    size_t kept = 0;
    for (size_t i = 0; ok && i < profile->cells.count; i++) {
        struct sprof_cell_cost cell = profile->cells.items[i];
        if (cell.cell.may_be_idle && may_be_idle(profile, cell.cell.thread)) {
            ok = count_idle(profile, &cell, &counted);
            continue;
        }
        profile->cells.items[kept++] = cell;
    }
    profile->cells.count = kept;
    sprof_map_clear(&counted);
    return ok;
}
