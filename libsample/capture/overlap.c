#include "capture/overlap.h"

struct source {
    uint32_t cpu;
    uint32_t event;
    uint64_t id;
};

typedef SPROF_VEC(struct source) source_list;

void sprof_overlap_init(struct sprof_overlap *overlap)
{
    *overlap = (struct sprof_overlap){.threads = SPROF_MAP_OF(source_list)};
}

void sprof_overlap_clear(struct sprof_overlap *overlap)
{
    for (size_t i = 0; i < sprof_map_count(&overlap->threads); i++) {
        source_list *sources = sprof_map_at(&overlap->threads, i);
        sprof_vec_free(sources);
    }
    sprof_map_clear(&overlap->threads);
}

static void forget_thread(struct sprof_overlap *overlap, int32_t tid)
{
    source_list *sources = sprof_map_find(&overlap->threads, &tid, sizeof(tid));
    if (!sources)
        return;
    sprof_vec_free(sources);
    sprof_map_remove(&overlap->threads, sources);
}

bool sprof_overlap_check(struct sprof_overlap *overlap, const struct sprof_record *record,
                         uint32_t event, bool *is_duplicate)
{
    *is_duplicate = false;
    /* A fork too, in case the exit of the id's last holder was lost. */
    if (record->type == PERF_RECORD_EXIT || record->type == PERF_RECORD_FORK)
        forget_thread(overlap, record->tid);
    if (record->type != PERF_RECORD_SAMPLE)
        return true;

    overlap->seen[event] += record->sample.period;
    source_list *sources = sprof_map_put(&overlap->threads, &record->tid, sizeof(int32_t), NULL);
    if (!sources)
        return false;
    for (size_t i = 0; i < sources->count; i++) {
        const struct source *source = &sources->items[i];
        if (source->cpu != record->cpu || source->event != event)
            continue;
        *is_duplicate = source->id != record->id;
        if (*is_duplicate)
            overlap->surplus[event] += record->sample.period;
        return true;
    }
    return sprof_vec_push(sources, (struct source){record->cpu, event, record->id});
}
