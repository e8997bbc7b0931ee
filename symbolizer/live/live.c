#include "sprof/live.h"

#include <pthread.h>

#include "analysis/profile.h"
#include "analysis/sampling.h"
#include "live/table.h"

struct sprof_live {
    struct sprof_record_listener listener;
    const struct sprof_input *input;

    /* The recorder's thread's own. */
    struct sprof_batch open;
    struct sprof_batch so_far; /* the sum of the batches that have ended */

    pthread_mutex_t lock; /* for the inbox; held only while copying */
    struct sprof_window inbox;

    struct sprof_window shown;
};

static bool take_sample(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    struct sprof_live *live = context;
    struct sprof_hit hit = {sample->time_ns, sample->weight, sample->event,
                            sample->thread,  sample->stack,  sample->attributes};
    return sprof_vec_push(&live->open.hits, hit) || sprof_out_of_memory(error);
}

/* Returns how far it rose. */
static uint64_t advance(uint64_t *so_far, uint64_t now)
{
    uint64_t rise = now - SPROF_MIN(now, *so_far);
    *so_far += rise;
    return rise;
}

static bool end_batch(void *context, const struct sprof_catalog *catalog,
                      const struct sprof_run *run, struct sprof_error *error)
{
    struct sprof_live *live = context;
    const struct sprof_tally *tallies = run->tallies;
    struct sprof_batch *batch = &live->open;
    batch->start_ns = SPROF_MAX(live->so_far.end_ns, tallies[SPROF_RUN_START_NS].value);
    batch->end_ns = live->so_far.end_ns = tallies[SPROF_RUN_END_NS].value;
    batch->lost = advance(&live->so_far.lost, tallies[SPROF_RUN_LOST].value);
    batch->dropped = advance(&live->so_far.dropped, tallies[SPROF_RUN_DROPPED].value);
    batch->burst_samples = advance(&live->so_far.burst_samples, sprof_burst_samples(run).value);
    pthread_mutex_lock(&live->lock);
    bool added = sprof_follow_run(&live->inbox.run, run) &&
                 sprof_window_add(&live->inbox, batch, catalog, sprof_catalog_epoch(catalog));
    pthread_mutex_unlock(&live->lock);
    return added || sprof_out_of_memory(error);
}

struct sprof_live *sprof_live_new(const struct sprof_input *input, uint64_t window_ns)
{
    struct sprof_live *live = malloc(sizeof(*live));
    if (live)
        *live = (struct sprof_live){.listener = {{live, take_sample}, end_batch},
                                    .input = input,
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .inbox.length_ns = window_ns,
                                    .shown.length_ns = window_ns};
    return live;
}

void sprof_live_free(struct sprof_live *live)
{
    if (!live)
        return;
    sprof_vec_free(&live->open.hits);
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
    struct sprof_resolver_options options = sprof_resolver_options_of(live->input);
    return moved ? sprof_window_resolve(&live->shown, &options, error) : sprof_out_of_memory(error);
}

void sprof_live_reset(struct sprof_live *live)
{
    pthread_mutex_lock(&live->lock);
    sprof_window_forget_batches(&live->inbox);
    pthread_mutex_unlock(&live->lock);
    sprof_window_forget_batches(&live->shown);
}

struct sprof_live_table *sprof_live_tabulate(struct sprof_live *live,
                                             const struct sprof_live_query *query,
                                             struct sprof_error *error)
{
    return sprof_window_tabulate(&live->shown, live->input, query, error);
}
