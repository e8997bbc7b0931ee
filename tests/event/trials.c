#include <inttypes.h>
#include <stdio.h>

#include "event/models.h"
#include "event/negotiate.h"

struct sprof_record_options options = {.max_callers = SPROF_WHOLE_STACK};
struct sprof_trial trial;

const struct perf_event_attr *attr_of(size_t event)
{
    ck_assert_uint_lt(event, trial.plan.events.count);
    return &trial.plan.events.items[event].attr;
}

static void check_cpu(const struct sprof_system *system, int cpu)
{
    for (size_t i = 0; i < trial.plan.events.count; i++) {
        if (!sprof_request_covers(&trial.plan.events.items[i], cpu))
            continue;
        ck_assert_int_eq(sprof_try_request(system, &trial.plan.events.items[i], cpu), 0);
        ck_assert(!attr_of(i)->mmap && !attr_of(i)->comm && !attr_of(i)->task);
    }
    ck_assert(trial.plan.tracker.mmap2 && trial.plan.tracker.comm && trial.plan.tracker.task);
    ck_assert_int_eq(sprof_system_try(system, trial.plan.tracker, cpu), 0);
}

const struct perf_event_attr *plan_on(struct machine machine, const char *events)
{
    const struct sprof_system *system = model_of(machine);
    sprof_trial_clear(&trial);
    sprof_trial_run(&trial, system, events, options);
    ck_assert_msg(trial.opens, "%s", trial.refusal.message);
    for (size_t i = 0; i < trial.plan.cpus.count; i++)
        check_cpu(system, trial.plan.cpus.items[i]);
    for (uint32_t i = 0; i < trial.run.event_count; i++) {
        ck_assert_uint_eq(trial.run.events[i].branch_filter, attr_of(i)->branch_sample_type);
        const struct sprof_event_request *request = &trial.plan.events.items[i];
        ck_assert_int_eq(request->rate_hz == 0, request->count_only);
        ck_assert(!request->is_paced || !request->attr.freq);
        ck_assert_int_eq((request->attr.sample_type & PERF_SAMPLE_PERIOD) != 0, request->attr.freq);
        ck_assert_uint_eq(trial.run.events[i].precise, attr_of(i)->precise_ip);
        ck_assert_int_eq(attr_of(i)->branch_sample_type != 0,
                         (attr_of(i)->sample_type & PERF_SAMPLE_BRANCH_STACK) != 0);
    }
    return attr_of(0);
}

const char *refusal_on(struct machine machine, const char *events)
{
    sprof_trial_clear(&trial);
    sprof_trial_run(&trial, model_of(machine), events, options);
    ck_assert(!trial.opens);
    return trial.refusal.message;
}

const char *events_in_brief(void)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (uint32_t i = 0; i < trial.run.event_count; i++) {
        const struct sprof_event *event = &trial.run.events[i];
        fprintf(out, "%s%s", i ? " " : "", event->name);
        if (event->frequency != 0)
            fprintf(out, "@%" PRIu64, event->frequency);
        if (event->period != 0)
            fprintf(out, "/%" PRIu64, event->period);
    }
    fclose(out);
    return keep(text);
}

const char *notes(void)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    for (uint32_t i = 0; i < trial.run.note_count; i++)
        fprintf(out, "%s\n", trial.run.notes[i]);
    fclose(out);
    return keep(text);
}
