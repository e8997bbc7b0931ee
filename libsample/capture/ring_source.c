#include "capture/ring_source.h"

#include <sys/epoll.h>
#include <unistd.h>

#include "target/namespaces.h"

bool sprof_ring_source_open(struct sprof_ring_source *rings, struct sprof_counters *counters,
                            struct sprof_error *error)
{
    const struct sprof_cpu_rings *mapped = counters->rings;
    rings->counters = counters;
    rings->clock_offset_ns = sprof_clock_offset_ns();
    rings->poll_fd = epoll_create1(EPOLL_CLOEXEC);
    bool is_watching = rings->poll_fd >= 0;
    for (size_t i = 0; is_watching && i < mapped->fds.count; i++)
        is_watching = epoll_ctl(rings->poll_fd, EPOLL_CTL_ADD, mapped->fds.items[i],
                                &(struct epoll_event){.events = EPOLLIN}) == 0;
    if (!is_watching)
        return sprof_fail(error, "cannot watch the sample buffers: %m");
    for (size_t i = 0; i < counters->setup->recipes.count; i++)
        if (!sprof_vec_push(&rings->layouts,
                            sprof_layout_of(&counters->setup->recipes.items[i].attr)))
            return sprof_out_of_memory(error);
    return sprof_merge_init(&rings->merge, rings->layouts.items[0], mapped->rings.items,
                            mapped->rings.count) ||
           sprof_out_of_memory(error);
}

void sprof_ring_source_close(struct sprof_ring_source *rings)
{
    if (rings->counters && rings->poll_fd >= 0)
        close(rings->poll_fd);
    sprof_vec_free(&rings->layouts);
    sprof_merge_clear(&rings->merge);
    *rings = (struct sprof_ring_source){0};
}

static int poll_fd(void *context)
{
    const struct sprof_ring_source *rings = context;
    return rings->poll_fd;
}

static bool begin(void *context, uint64_t horizon_ns, struct sprof_error *error)
{
    (void)error;
    struct sprof_ring_source *rings = context;
    /* Records bear the kernel's time, whatever time namespace sprof is in. */
    sprof_merge_begin(&rings->merge,
                      horizon_ns == UINT64_MAX ? horizon_ns : horizon_ns - rings->clock_offset_ns);
    return true;
}

/* Leaves in the record only the losses that the counters have not shown already. */
static void reconcile_loss(struct sprof_ring_source *rings, struct sprof_record *record)
{
    uint64_t counted = rings->counters->run->tallies[SPROF_RUN_LOST].value;
    if (record->type == PERF_RECORD_LOST_SAMPLES ||
        !sprof_hears_of_strangers(rings->counters->setup))
        rings->announced_lost += record->lost;
    record->lost = rings->announced_lost - SPROF_MIN(counted, rings->announced_lost);
}

static void weigh(struct sprof_counter *counter, struct sprof_record *record)
{
    counter->samples_since_change++;
    if (counter->weight != 0)
        record->sample.period =
            record->time_ns < counter->changed_ns ? counter->earlier_weight : counter->weight;
}

static bool decode(struct sprof_ring_source *rings, const struct perf_event_header *header,
                   uint64_t time_ns, struct sprof_event_record *taken)
{
    struct sprof_record *record = &taken->record;
    struct sprof_counter *counter =
        sprof_counters_find(rings->counters, sprof_peek_id(rings->layouts.items, header));
    if (!counter || !sprof_decode(&rings->layouts.items[counter->recipe], header, record))
        return false;
    const struct sprof_recipe *recipe = sprof_recipe_of(rings->counters, counter);
    taken->event = recipe->event;
    taken->owner = SPROF_MAX(counter->owner, 0);
    taken->is_from_probe = recipe->bpf_jobs & SPROF_BPF_PROBES;
    taken->is_from_burst = recipe->is_burst;
    taken->has_bpf_copy = recipe->bpf_jobs & SPROF_BPF_COPIES;
    record->time_ns = time_ns + rings->clock_offset_ns;
    if (record->type == PERF_RECORD_SAMPLE)
        weigh(counter, record);
    else if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
        reconcile_loss(rings, record);
    return true;
}

static bool next(void *context, struct sprof_event_record *taken)
{
    struct sprof_ring_source *rings = context;
    for (;;) {
        if (rings->holds_record)
            sprof_merge_pop(&rings->merge);
        uint64_t time_ns;
        const struct perf_event_header *header = sprof_merge_peek(&rings->merge, &time_ns);
        rings->holds_record = header != NULL;
        if (!header || decode(rings, header, time_ns, taken))
            return rings->holds_record;
        sprof_tally_add(&rings->counters->run->tallies[SPROF_RUN_DROPPED], 1);
    }
}

struct sprof_source sprof_ring_source(struct sprof_ring_source *rings)
{
    return (struct sprof_source){.context = rings, .fd = poll_fd, .begin = begin, .next = next};
}
