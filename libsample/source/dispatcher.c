#include "source/dispatcher.h"

bool sprof_dispatcher_add_source(struct sprof_dispatcher *dispatcher, struct sprof_source source)
{
    return sprof_vec_push(&dispatcher->inputs, (struct sprof_dispatcher_input){.source = source});
}

bool sprof_dispatcher_add_filter(struct sprof_dispatcher *dispatcher, struct sprof_filter filter)
{
    return sprof_vec_push(&dispatcher->filters, filter);
}

static void advance(struct sprof_dispatcher_input *input)
{
    input->has_record = input->source.next(input->source.context, &input->oldest);
}

static struct sprof_dispatcher_input *oldest_input(const struct sprof_dispatcher *dispatcher)
{
    struct sprof_dispatcher_input *oldest = NULL;
    for (size_t i = 0; i < dispatcher->inputs.count; i++) {
        struct sprof_dispatcher_input *input = &dispatcher->inputs.items[i];
        if (input->has_record &&
            (!oldest || input->oldest.record.time_ns < oldest->oldest.record.time_ns))
            oldest = input;
    }
    return oldest;
}

static void weigh(struct sprof_dispatcher *dispatcher, const struct sprof_event_record *taken,
                  enum sprof_disposal verdict)
{
    if (taken->record.type != PERF_RECORD_SAMPLE || taken->event >= SPROF_MAX_EVENTS)
        return;
    struct sprof_weights *weights = &dispatcher->weights[taken->event];
    if (verdict == SPROF_KEEP || verdict == SPROF_COUNT)
        weights->kept += taken->record.sample.period;
    else if (verdict == SPROF_FOREIGN)
        weights->foreign += taken->record.sample.period;
    else if (verdict == SPROF_DUPLICATE)
        weights->duplicate += taken->record.sample.period;
}

static bool deliver(struct sprof_dispatcher *dispatcher, struct sprof_event_record *taken,
                    struct sprof_collector *collector, struct sprof_error *error)
{
    dispatcher->reached_ns = SPROF_MAX(dispatcher->reached_ns, taken->record.time_ns);
    taken->record.time_ns = dispatcher->reached_ns;
    enum sprof_disposal verdict = SPROF_KEEP;
    for (size_t i = 0; i < dispatcher->filters.count && verdict == SPROF_KEEP; i++)
        verdict =
            dispatcher->filters.items[i].check(dispatcher->filters.items[i].context, taken, error);
    if (verdict == SPROF_FILTER_FAILED)
        return false;
    weigh(dispatcher, taken, verdict);
    return verdict != SPROF_KEEP ||
           sprof_collector_take(collector, &taken->record, taken->event, error);
}

bool sprof_dispatcher_drain(struct sprof_dispatcher *dispatcher, uint64_t horizon_ns,
                            struct sprof_collector *collector, struct sprof_error *error)
{
    for (size_t i = 0; i < dispatcher->inputs.count; i++) {
        struct sprof_dispatcher_input *input = &dispatcher->inputs.items[i];
        if (!input->source.begin(input->source.context, horizon_ns, error))
            return false;
        advance(input);
    }
    for (struct sprof_dispatcher_input *input; (input = oldest_input(dispatcher)); advance(input))
        if (!deliver(dispatcher, &input->oldest, collector, error))
            return false;
    return true;
}

void sprof_dispatcher_stop(const struct sprof_dispatcher *dispatcher)
{
    for (size_t i = 0; i < dispatcher->inputs.count; i++) {
        const struct sprof_source *source = &dispatcher->inputs.items[i].source;
        if (source->stop)
            source->stop(source->context);
    }
}

struct sprof_overhead sprof_dispatcher_overhead(const struct sprof_dispatcher *dispatcher)
{
    struct sprof_overhead overhead = {0};
    for (size_t i = 0; i < dispatcher->inputs.count; i++) {
        const struct sprof_source *source = &dispatcher->inputs.items[i].source;
        if (source->add_overhead)
            source->add_overhead(source->context, &overhead);
    }
    return overhead;
}

void sprof_dispatcher_settle(const struct sprof_dispatcher *dispatcher)
{
    for (size_t i = 0; i < dispatcher->inputs.count; i++) {
        const struct sprof_source *source = &dispatcher->inputs.items[i].source;
        if (source->settle)
            source->settle(source->context);
    }
}

void sprof_dispatcher_clear(struct sprof_dispatcher *dispatcher)
{
    sprof_vec_free(&dispatcher->inputs);
    sprof_vec_free(&dispatcher->filters);
}
