#include "event/count_plan.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "event/attr.h"
#include "event/describe.h"
#include "event/negotiate.h"
#include "event/ratios.h"
#include "event/refusal.h"

#define DEFAULT_EVENTS                                                                             \
    "task-clock,context-switches,cpu-migrations,page-faults,cycles,instructions,branches,"         \
    "branch-misses,cache-references,cache-misses"
#define DETAILED_EVENTS "L1-dcache-loads,L1-dcache-load-misses,LLC-loads,LLC-load-misses"

size_t sprof_group_leader(const sprof_event_requests *events, size_t index)
{
    const struct sprof_event_request *member = &events->items[index];
    for (size_t i = 0; member->group != 0 && i < index; i++) {
        const struct sprof_event_request *other = &events->items[i];
        if (other->group == member->group && other->core == member->core && other->refusal == 0 &&
            !other->is_probe)
            return i;
    }
    return index;
}

bool sprof_is_left_to_scheduler(const struct sprof_event_request *request)
{
    return request->refusal == EACCES &&
           sprof_event_is_software(&request->attr, PERF_COUNT_SW_CONTEXT_SWITCHES);
}

/* Keeps those parts of each event that open, or else one that was refused. */
static void negotiate_all(struct sprof_plan *plan, const struct sprof_record_options *options)
{
    struct sprof_negotiator negotiator = {.pmus = &plan->pmus, .options = options};
    sprof_event_requests *events = &plan->events;
    size_t kept = 0;
    for (size_t first = 0, count; first < events->count; first += count) {
        count = sprof_event_part_count(events, first);
        size_t kept_before = kept;
        for (size_t i = first; i < first + count; i++) {
            struct sprof_event_request request = events->items[i];
            request.count_only = true;
            request.attr.freq = 0;
            request.attr.sample_period = 0;
            request.refusal = sprof_negotiate_counter(&negotiator, &request);
            if (request.refusal == 0 || (i + 1 == first + count && kept == kept_before))
                events->items[kept++] = request;
        }
    }
    events->count = kept;
}

/* Opens the group of a leader on sprof itself, and says whether the kernel took all of it. */
static bool group_fits(const struct sprof_plan *plan, size_t leader)
{
    const struct sprof_system *system = plan->pmus.system;
    const sprof_event_requests *events = &plan->events;
    int cpu = sprof_request_trial_cpu(&events->items[leader]);
    int fds[SPROF_MAX_EVENTS];
    size_t count = 0;
    bool fits = true;
    for (size_t i = leader; fits && i < events->count; i++) {
        if (events->items[i].refusal != 0 || events->items[i].is_probe ||
            sprof_group_leader(events, i) != leader)
            continue;
        /* The kernel does not reckon with members that are disabled. */
        struct perf_event_attr attr = events->items[i].attr;
        attr.disabled = count == 0;
        fds[count] = count == 0 ? system->open_event(system->context, &attr, SPROF_THIS_THREAD, cpu)
                                : system->open_member(system->context, &attr, SPROF_THIS_THREAD,
                                                      cpu, fds[0]);
        fits = fds[count] >= 0;
        count += fits;
    }
    while (count > 0)
        system->close_event(system->context, fds[--count]);
    return fits;
}

/* The leader of a group that the kernel refuses, or NULL. */
static const struct sprof_event_request *find_misfit(const struct sprof_plan *plan, uint32_t group)
{
    const sprof_event_requests *events = &plan->events;
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].group == group && sprof_group_leader(events, i) == i &&
            !group_fits(plan, i))
            return &events->items[i];
    return NULL;
}

static void set_group(sprof_event_requests *events, size_t first, uint32_t group)
{
    for (size_t i = sprof_event_part_count(events, first); i-- > 0;)
        events->items[first + i].group = group;
}

/* The user's own groups stay as they are. */
static void group_with_base(struct sprof_plan *plan, size_t first)
{
    sprof_event_requests *events = &plan->events;
    size_t base;
    if (events->items[first].group != 0 || !sprof_find_ratio(events, first, &base) ||
        events->items[base].was_grouped)
        return;
    uint32_t group = SPROF_MAX_EVENTS + 1 + (uint32_t)base;
    set_group(events, base, group);
    set_group(events, first, group);
    if (find_misfit(plan, group))
        set_group(events, first, 0);
}

static bool settle_groups(struct sprof_plan *plan, struct sprof_error *error)
{
    const sprof_event_requests *events = &plan->events;
    for (size_t i = 0; i < events->count; i++) {
        uint32_t group = events->items[i].group;
        bool is_new = group != 0 && (i == 0 || events->items[i - 1].group != group);
        const struct sprof_event_request *misfit = is_new ? find_misfit(plan, group) : NULL;
        if (misfit)
            return sprof_fail(error,
                              "cannot count the group of %s: its events do not fit on the counters "
                              "at once. Split it, or leave out the braces.",
                              misfit->name);
    }
    for (size_t i = 0; i < events->count; i += sprof_event_part_count(events, i))
        group_with_base(plan, i);
    return true;
}

/* One note for all the events that have one cause. */
static bool note_refusal(const struct sprof_plan *plan, size_t index, struct sprof_run *run)
{
    const struct sprof_system *system = plan->pmus.system;
    const char *cause = sprof_counting_refusal_cause(system, &plan->events.items[index]);
    struct sprof_error names = {""};
    for (size_t i = 0; i < plan->events.count; i++) {
        const struct sprof_event_request *other = &plan->events.items[i];
        if (other->refusal == 0 || sprof_is_left_to_scheduler(other) ||
            strcmp(sprof_counting_refusal_cause(system, other), cause) != 0)
            continue;
        if (i < index)
            return true;
        sprof_error_set(&names, "%s%s%s", names.message, i > index ? ", " : "", other->name);
    }
    return sprof_run_note(run, "cannot count %s: %s", names.message, cause);
}

static bool note_concessions(const struct sprof_plan *plan, size_t index, struct sprof_run *run)
{
    const struct sprof_event_request *request = &plan->events.items[index];
    if (request->refusal != 0)
        return sprof_is_left_to_scheduler(request) || note_refusal(plan, index, run);
    bool noted = true;
    if (request->was_denied_kernel && !sprof_event_is_clock(&request->attr))
        noted &= sprof_run_note(run, "counting user mode only, so the work and page faults of "
                                     "system calls are left out; kernel mode "
                                     "takes " SPROF_KERNEL_REMEDY);
    bool is_first_part = index == 0 || strcmp(request[-1].name, request->name) != 0;
    if (is_first_part && !sprof_plan_covers_all_cores(plan, index))
        noted &= sprof_run_note(run, "%s sees the %s cores of this hybrid CPU, but not every type",
                                request->name, request->core->name);
    return noted;
}

static bool describe_events(const struct sprof_plan *plan, struct sprof_run *run)
{
    for (size_t i = 0; i < plan->events.count; i++) {
        const struct sprof_event_request *request = &plan->events.items[i];
        struct sprof_event event = sprof_describe_request(plan->pmus.vendor, request);
        /* A clock that is only counted runs in both modes, whatever it is told. */
        if (sprof_event_is_clock(&request->attr))
            event.flags &= ~(uint32_t)(SPROF_EVENT_NO_KERNEL | SPROF_EVENT_NO_USER);
        if (!sprof_run_add_event(run, &event) || !note_concessions(plan, i, run))
            return false;
    }
    return true;
}

static bool settle_time_keeper(struct sprof_plan *plan, const struct sprof_record_options *options,
                               struct sprof_error *error)
{
    struct sprof_event_request keeper = {.attr = sprof_attr_placeholder()};
    sprof_attr_for_counting(&keeper.attr, options);
    keeper.refusal = sprof_weaken_until_open(plan->pmus.system, &keeper);
    plan->tracker = keeper.attr;
    return keeper.refusal == 0 ||
           sprof_fail(error, "cannot count anything: %s",
                      sprof_counting_refusal_cause(plan->pmus.system, &keeper));
}

static bool can_count_any(const struct sprof_plan *plan, struct sprof_error *error)
{
    for (size_t i = 0; i < plan->events.count; i++)
        if (plan->events.items[i].refusal == 0 ||
            sprof_is_left_to_scheduler(&plan->events.items[i]))
            return true;
    return sprof_fail(error, "cannot count %s: %s", plan->events.items[0].name,
                      sprof_counting_refusal_cause(plan->pmus.system, plan->events.items));
}

/* Adds those of a list that the user has not named. */
static bool add_missing(struct sprof_plan *plan, const char *list, struct sprof_error *error)
{
    char names[sizeof(DEFAULT_EVENTS)];
    snprintf(names, sizeof(names), "%s", list);
    char *rest = names;
    for (const char *name; (name = strsep(&rest, ",")) != NULL;) {
        bool is_named = false;
        for (size_t i = 0; i < plan->events.count; i++)
            is_named |= strcasecmp(plan->events.items[i].name, name) == 0;
        if (!is_named && !sprof_parse_events(&plan->pmus, name, &plan->events, error))
            return false;
    }
    return true;
}

bool sprof_plan_counting(struct sprof_plan *plan, const struct sprof_system *system,
                         const struct sprof_counting_options *options, struct sprof_run *run,
                         struct sprof_error *error)
{
    if (!sprof_plan_parse(plan, system, &options->record, error) ||
        !sprof_plan_find_cpus(plan, error) ||
        (plan->events.count == 0 && !add_missing(plan, DEFAULT_EVENTS, error)) ||
        (options->is_detailed && !add_missing(plan, DETAILED_EVENTS, error)) ||
        !settle_time_keeper(plan, &options->record, error))
        return false;
    negotiate_all(plan, &options->record);
    return can_count_any(plan, error) && settle_groups(plan, error) &&
           (describe_events(plan, run) || sprof_out_of_memory(error));
}
