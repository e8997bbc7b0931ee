#include "event/plan.h"

#include <errno.h>
#include <limits.h>

#include "event/attr.h"
#include "event/names.h"
#include "event/refusal.h"

enum {
    MIN_CLOCK_PERIOD_NS = 10000,
    MAX_CLOCK_FREQUENCY = 100000
};

struct planner {
    const struct sprof_system *system;
    const struct sprof_record_options *options;
    struct sprof_run *run;
};

/* 0, or the errno. */
static int try_open(const struct sprof_system *system, struct perf_event_attr attr)
{
    attr.disabled = 1;
    int fd = system->open_event(system->context, &attr, SPROF_THIS_THREAD, SPROF_ANY_CPU);
    if (fd < 0)
        return -fd;
    system->close_event(system->context, fd);
    return 0;
}

/* Without kernel mode such an event would open, and never fire. */
static bool needs_kernel(const struct sprof_event_request *request)
{
    return request->insists_on_kernel ||
           sprof_event_is_software(&request->attr, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
           sprof_event_is_software(&request->attr, PERF_COUNT_SW_CPU_MIGRATIONS) ||
           sprof_event_is_software(&request->attr, PERF_COUNT_SW_CGROUP_SWITCHES) ||
           request->attr.type == PERF_TYPE_TRACEPOINT;
}

/* Gives up one thing that may have caused the error, the newest kernel feature first. */
static bool weaken(struct sprof_event_request *request, int error_number)
{
    struct perf_event_attr *attr = &request->attr;
    if (error_number == EACCES && !attr->exclude_kernel && !needs_kernel(request)) {
        attr->exclude_kernel = 1;
        attr->exclude_hv = 1;
        attr->exclude_callchain_kernel = 1;
    } else if (error_number == EINVAL && (attr->read_format & PERF_FORMAT_LOST)) {
        attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST;
    } else if (error_number == EINVAL && attr->build_id) {
        attr->build_id = 0;
    } else {
        return false;
    }
    return true;
}

static int weaken_until_open(const struct sprof_system *system, struct sprof_event_request *request)
{
    int error_number;
    do
        error_number = try_open(system, request->attr);
    while (error_number != 0 && weaken(request, error_number));
    return error_number;
}

/* Some PMUs insist on exclude_guest and others refuse it. Trying each from the full attr keeps the
 * features that were not at fault. */
static int negotiate(const struct sprof_system *system, struct sprof_event_request *request)
{
    struct sprof_event_request with_guest = *request;
    with_guest.attr.exclude_guest = 0;
    int error_number = weaken_until_open(system, request);
    if (error_number != EINVAL || weaken_until_open(system, &with_guest) != 0)
        return error_number;
    *request = with_guest;
    return 0;
}

/* The kernel refuses too high a frequency, and lengthens a clock's period without a word. */
static bool limit_rate(const struct planner *planner, struct sprof_event_request *request)
{
    struct perf_event_attr *attr = &request->attr;
    bool is_clock = sprof_event_is_clock(attr);
    if (!attr->freq) {
        if (!is_clock || attr->sample_period >= MIN_CLOCK_PERIOD_NS)
            return true;
        attr->sample_period = MIN_CLOCK_PERIOD_NS;
        return sprof_run_note(planner->run, "sampling %s every %d ns, the kernel's shortest period",
                              request->name, MIN_CLOCK_PERIOD_NS);
    }
    long limit = sprof_system_number(planner->system, SPROF_SYSCTL("max_sample_rate"), LONG_MAX);
    if (is_clock)
        limit = SPROF_MIN(limit, MAX_CLOCK_FREQUENCY);
    if (attr->sample_freq <= (uint64_t)limit)
        return true;
    attr->sample_freq = (uint64_t)limit;
    return sprof_run_note(planner->run,
                          "sampling at %ld Hz, the most that the kernel allows "
                          "(kernel.perf_event_max_sample_rate)",
                          limit);
}

/* 0, or the errno that stood after every fallback. */
static int settle(const struct planner *planner, struct sprof_event_request *request, bool is_first)
{
    sprof_attr_for_sampling(&request->attr, planner->options);
    if (is_first && !planner->options->ids_are_threads)
        sprof_attr_track_tasks(&request->attr);
    if (!limit_rate(planner, request))
        return ENOMEM;
    bool wanted_kernel = !request->attr.exclude_kernel;
    int error_number = negotiate(planner->system, request);
    if (error_number == 0 && wanted_kernel && request->attr.exclude_kernel &&
        !sprof_run_note(planner->run,
                        "sampling user mode only: kernel mode takes " SPROF_KERNEL_REMEDY))
        return ENOMEM;
    return error_number;
}

static bool settle_or_explain(const struct planner *planner, struct sprof_event_request *request,
                              bool is_first, struct sprof_error *error)
{
    int error_number = settle(planner, request, is_first);
    if (error_number != 0)
        sprof_explain_refusal(planner->system, request, error_number, error);
    return error_number == 0;
}

static bool settle_named(const struct planner *planner, sprof_event_requests *events,
                         struct sprof_error *error)
{
    for (size_t i = 0; i < events->count; i++)
        if (!settle_or_explain(planner, &events->items[i], i == 0, error))
            return false;
    return true;
}

static bool settle_default(const struct planner *planner, sprof_event_requests *events,
                           struct sprof_error *error)
{
    if (!sprof_parse_events("cycles", events, error))
        return false;
    int error_number = settle(planner, &events->items[0], true);
    if (error_number == 0)
        return true;
    events->count = 0;
    if (!sprof_parse_events("cpu-clock", events, error) || !settle_named(planner, events, error))
        return false;
    return sprof_run_note(planner->run, "sampling cpu-clock%s in place of cycles: %s",
                          planner->options->period ? " (so the period is in ns)" : "",
                          sprof_errno_is_no_counter(error_number)
                              ? "this machine exposes no hardware counters (a VM?)"
                              : "the kernel refused them; -e cycles says why") ||
           sprof_out_of_memory(error);
}

static bool settle_tracker(const struct sprof_system *system, struct perf_event_attr *attr,
                           struct sprof_error *error)
{
    struct sprof_event_request request = {.name = "threads", .attr = sprof_attr_placeholder()};
    sprof_attr_track_tasks(&request.attr);
    request.attr.inherit = 1;
    int error_number = weaken_until_open(system, &request);
    if (error_number != 0)
        sprof_explain_refusal(system, &request, error_number, error);
    *attr = request.attr;
    return error_number == 0;
}

static bool add_to_run(const struct sprof_event_request *request, struct sprof_run *run)
{
    const struct perf_event_attr *attr = &request->attr;
    struct sprof_event event = {.name = request->name,
                                .type = attr->type,
                                .config = attr->config,
                                .period = attr->freq ? 0 : attr->sample_period,
                                .frequency = attr->freq ? attr->sample_freq : 0};
    if (sprof_event_is_clock(attr))
        event.flags |= SPROF_EVENT_IS_CLOCK;
    if (attr->type == PERF_TYPE_HARDWARE && attr->config == PERF_COUNT_HW_CPU_CYCLES)
        event.flags |= SPROF_EVENT_IS_CYCLES;
    if (attr->exclude_kernel)
        event.flags |= SPROF_EVENT_NO_KERNEL;
    if (attr->exclude_user)
        event.flags |= SPROF_EVENT_NO_USER;
    return sprof_run_add_event(run, &event);
}

bool sprof_plan_parse(struct sprof_plan *plan, const struct sprof_record_options *options,
                      struct sprof_error *error)
{
    for (size_t i = 0; i < options->event_list_count; i++)
        if (!sprof_parse_events(options->event_lists[i], &plan->events, error))
            return false;
    return true;
}

bool sprof_plan_make(struct sprof_plan *plan, const struct sprof_system *system,
                     const struct sprof_record_options *options, struct sprof_run *run,
                     struct sprof_error *error)
{
    const struct planner planner = {system, options, run};
    if (!sprof_plan_parse(plan, options, error) ||
        !sprof_system_online_cpus(system, &plan->cpus, error))
        return false;
    if (!(plan->events.count > 0 ? settle_named(&planner, &plan->events, error)
                                 : settle_default(&planner, &plan->events, error)))
        return false;
    for (size_t i = 0; i < plan->events.count; i++)
        if (!add_to_run(&plan->events.items[i], run))
            return sprof_out_of_memory(error);
    return !options->ids_are_threads || settle_tracker(system, &plan->tracker, error);
}

void sprof_plan_clear(struct sprof_plan *plan)
{
    sprof_vec_free(&plan->events);
    sprof_vec_free(&plan->cpus);
}
