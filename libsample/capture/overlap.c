#include "capture/overlap.h"

struct timer {
    uint32_t cpu;
    uint32_t event;
    int32_t owner;
};

typedef SPROF_VEC(struct timer) timer_list;

void sprof_overlap_init(struct sprof_overlap *overlap)
{
    *overlap = (struct sprof_overlap){.threads = SPROF_MAP_OF(timer_list)};
}

void sprof_overlap_clear(struct sprof_overlap *overlap)
{
    for (size_t i = 0; i < sprof_map_count(&overlap->threads); i++) {
        timer_list *timers = sprof_map_at(&overlap->threads, i);
        sprof_vec_free(timers);
    }
    sprof_map_clear(&overlap->threads);
}

static void forget_thread(struct sprof_overlap *overlap, int32_t tid)
{
    timer_list *timers = sprof_map_find(&overlap->threads, &tid, sizeof(tid));
    if (!timers)
        return;
    sprof_vec_free(timers);
    sprof_map_remove(&overlap->threads, timers);
}

static enum sprof_disposal check(void *context, struct sprof_event_record *taken,
                                 struct sprof_error *error)
{
    struct sprof_overlap *overlap = context;
    const struct sprof_record *record = &taken->record;
    /* A fork too, in case the exit of the id's last holder was lost. */
    if (record->type == PERF_RECORD_EXIT || record->type == PERF_RECORD_FORK)
        forget_thread(overlap, record->tid);
    if (record->type != PERF_RECORD_SAMPLE || taken->owner == 0)
        return SPROF_KEEP;

    timer_list *timers = sprof_map_put(&overlap->threads, &record->tid, sizeof(int32_t), NULL);
    if (!timers)
        return sprof_filter_out_of_memory(error);
    for (size_t i = 0; i < timers->count; i++) {
        const struct timer *timer = &timers->items[i];
        if (timer->cpu == record->cpu && timer->event == taken->event)
            return timer->owner == taken->owner ? SPROF_KEEP : SPROF_DUPLICATE;
    }
    return sprof_vec_push(timers, (struct timer){record->cpu, taken->event, taken->owner})
               ? SPROF_KEEP
               : sprof_filter_out_of_memory(error);
}

struct sprof_filter sprof_overlap_filter(struct sprof_overlap *overlap)
{
    return (struct sprof_filter){overlap, check};
}
