#include "sprof/live.h"

#include <pthread.h>

#include "analysis/sampling.h"
#include "live/table.h"
#include "support/map.h"

struct sprof_live {
    struct sprof_record_listener listener;

    /* The recorder's thread's own. */
    struct sprof_map open_hits;
    uint64_t last_end_ns;
    uint64_t last_lost;
    uint64_t last_burst_samples;

    pthread_mutex_t lock; /* for the inbox; held only while copying */
    struct sprof_window inbox;

    struct sprof_window shown;
};

static bool take_sample(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    struct sprof_live *live = context;
    const uint32_t key[] = {sample->stack, sample->thread, sample->event};
    struct sprof_hit *hit = sprof_map_put(&live->open_hits, key, sizeof(key), NULL);
    if (!hit)
        return sprof_out_of_memory(error);
    *hit = (struct sprof_hit){sample->stack, sample->thread, sample->event, hit->samples + 1,
                              hit->weight + sample->weight};
    return true;
}

static bool close_batch(struct sprof_live *live, const struct sprof_run *run,
                        struct sprof_batch *batch)
{
    const struct sprof_tally *tallies = run->tallies;
    uint64_t burst_samples = sprof_burst_samples(run).value;
    uint64_t lost = tallies[SPROF_RUN_LOST].value + tallies[SPROF_RUN_DROPPED].value;
    *batch = (struct sprof_batch){
        .start_ns = SPROF_MAX(live->last_end_ns, tallies[SPROF_RUN_START_NS].value),
        .end_ns = tallies[SPROF_RUN_END_NS].value,
        .lost = lost - SPROF_MIN(lost, live->last_lost),
        .burst_samples = burst_samples - SPROF_MIN(burst_samples, live->last_burst_samples)};
    live->last_burst_samples += batch->burst_samples;
    live->last_end_ns = batch->end_ns;
    live->last_lost += batch->lost;
    for (size_t i = 0; i < sprof_map_count(&live->open_hits); i++)
        if (!sprof_vec_push(&batch->hits, *(struct sprof_hit *)sprof_map_at(&live->open_hits, i)))
            return false;
    sprof_map_clear(&live->open_hits);
    return true;
}

static bool end_batch(void *context, const struct sprof_catalog *catalog,
                      const struct sprof_run *run, struct sprof_error *error)
{
    struct sprof_live *live = context;
    struct sprof_batch batch;
    bool added = close_batch(live, run, &batch);
    pthread_mutex_lock(&live->lock);
    added = added && sprof_window_follow_run(&live->inbox, run) &&
            sprof_window_add(&live->inbox, &batch, catalog, sprof_catalog_epoch(catalog));
    pthread_mutex_unlock(&live->lock);
    sprof_vec_free(&batch.hits);
    return added || sprof_out_of_memory(error);
}

struct sprof_live *sprof_live_new(uint64_t window_ns)
{
    struct sprof_live *live = malloc(sizeof(*live));
    if (live)
        *live = (struct sprof_live){.listener = {{live, take_sample}, end_batch},
                                    .open_hits = SPROF_MAP_OF(struct sprof_hit),
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .inbox.length_ns = window_ns,
                                    .shown.length_ns = window_ns};
    return live;
}

void sprof_live_free(struct sprof_live *live)
{
    if (!live)
        return;
    sprof_map_clear(&live->open_hits);
    sprof_window_clear(&live->inbox);
    sprof_window_clear(&live->shown);
    free(live);
}

const struct sprof_record_listener *sprof_live_listener(struct sprof_live *live)
{
    return &live->listener;
}

bool sprof_live_update(struct sprof_live *live, struct sprof_error *error)
{
    pthread_mutex_lock(&live->lock);
    bool moved = sprof_window_move(&live->shown, &live->inbox);
    pthread_mutex_unlock(&live->lock);
    return moved ? sprof_window_resolve(&live->shown, error) : sprof_out_of_memory(error);
}

void sprof_live_reset(struct sprof_live *live)
{
    pthread_mutex_lock(&live->lock);
    sprof_window_forget_batches(&live->inbox);
    pthread_mutex_unlock(&live->lock);
    sprof_window_forget_batches(&live->shown);
}

struct sprof_live_table *sprof_live_tabulate(const struct sprof_live *live,
                                             const struct sprof_live_query *query,
                                             struct sprof_error *error)
{
    struct sprof_live_table *table = sprof_window_tabulate(&live->shown, query);
    if (!table)
        sprof_out_of_memory(error);
    return table;
}
