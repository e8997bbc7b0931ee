#include "event/plan.h"

#include <errno.h>
#include <string.h>

#include "event/attr.h"
#include "event/data_events.h"
#include "event/describe.h"
#include "event/negotiate.h"
#include "event/pmu_terms.h"
#include "event/refusal.h"
#include "support/clock.h"

#define BRS_EVENT "branch-brs"

enum {
    /* Programs mispredict 3 to 10 branches in 1,000 cycles, and at worst one in 15. */
    BRANCH_MISSES_PERIOD = 70001,
    TYPICAL_MISSES_RATE_HZ = 250,
    BRS_PERIOD = 500009
};

struct planner {
    struct sprof_plan *plan;
    struct sprof_negotiator negotiator;
    struct sprof_error *error;
};

bool sprof_plan_covers_all_cores(const struct sprof_plan *plan, size_t first)
{
    return !plan->events.items[first].core ||
           sprof_event_part_count(&plan->events, first) == plan->pmus.cores.count;
}

static bool note_partial_cover(const struct planner *planner, size_t first)
{
    const sprof_event_requests *events = &planner->plan->events;
    for (size_t i = first; i < events->count && !sprof_plan_covers_all_cores(planner->plan, first);
         i++)
        if (!sprof_run_note(planner->negotiator.run,
                            "%s sees the %s cores of this hybrid CPU, but not every type",
                            events->items[i].name, events->items[i].core->name))
            return false;
    return true;
}

/* Adds those parts of one event that open. 0 if any does; or else the errno, and the error set. */
static int add_parts(struct planner *planner, const struct sprof_event_request *parts, size_t count)
{
    struct sprof_plan *plan = planner->plan;
    size_t first = plan->events.count;
    int refusal = 0;
    for (size_t i = 0; i < count && refusal != ENOMEM; i++) {
        struct sprof_event_request request = parts[i];
        if (planner->negotiator.options->data)
            sprof_ask_for_data(&plan->pmus, &request);
        int error_number = sprof_negotiate(&planner->negotiator, &request);
        if (error_number == 0 && !sprof_vec_push(&plan->events, request))
            error_number = ENOMEM;
        if (error_number != 0) {
            refusal = error_number;
            sprof_explain_refusal(plan->pmus.system, &request, refusal, planner->error);
        }
    }
    if (refusal == ENOMEM || plan->events.count == first)
        return refusal;
    if (note_partial_cover(planner, first))
        return 0;
    sprof_out_of_memory(planner->error);
    return ENOMEM;
}

static bool add_named(struct planner *planner, const sprof_event_requests *named)
{
    for (size_t i = 0, count; i < named->count; i += count) {
        count = sprof_event_part_count(named, i);
        if (add_parts(planner, &named->items[i], count) != 0)
            return false;
        if (named->items[i].was_grouped &&
            !sprof_run_note(planner->negotiator.run,
                            "sampling the members of a group as separate events: they may not "
                            "be on the counters at the same time"))
            return sprof_out_of_memory(planner->error);
    }
    return true;
}

/* An event of sprof's choosing. With no period it takes the rate of the options. */
struct own_event {
    const char *name;
    uint64_t period;
    uint64_t rate_hz; /* what that period is expected to give; 0 when unknown */
    bool is_paced;
    bool count_only;
    bool shuns_kernel_copy;
};

static int add_own(struct planner *planner, struct own_event event)
{
    sprof_event_requests parts = {0};
    int error_number = ENOMEM;
    if (sprof_parse_events(&planner->plan->pmus, event.name, &parts, planner->error)) {
        for (size_t i = 0; i < parts.count; i++) {
            parts.items[i].count_only = event.count_only;
            parts.items[i].is_paced = event.is_paced;
            parts.items[i].shuns_kernel_copy = event.shuns_kernel_copy;
            parts.items[i].rate_hz = event.rate_hz;
            parts.items[i].attr.sample_period = event.period;
        }
        error_number = add_parts(planner, parts.items, parts.count);
    }
    sprof_vec_free(&parts);
    return error_number;
}

static bool noted(const struct planner *planner, bool is_noted)
{
    return is_noted || sprof_out_of_memory(planner->error);
}

static bool add_if_possible(struct planner *planner, struct own_event event)
{
    int error_number = add_own(planner, event);
    if (error_number == 0 || error_number == ENOMEM)
        return error_number == 0;
    return noted(planner, sprof_run_note(planner->negotiator.run, "leaving out %s: %s", event.name,
                                         sprof_errno_is_no_counter(error_number)
                                             ? "this CPU has no counter for it"
                                             : "the kernel refused it; -e with it says why"));
}

static bool refuse_branches(const struct planner *planner, const char *cause)
{
    if (planner->plan->branches.filter & PERF_SAMPLE_BRANCH_CALL_STACK)
        return sprof_fail(planner->error,
                          "cannot record call stacks from the LBR: %s. Leave out --unwind lbr, "
                          "or run sprof doctor.",
                          cause);
    return sprof_fail(planner->error,
                      "cannot record branch history: %s. In place of -b, -j or --branches lbr, "
                      "try --branches step (x86-64), or run sprof doctor.",
                      cause);
}

static bool add_clock(struct planner *planner, int cycles_refusal)
{
    if (planner->plan->branches.insists && sprof_errno_is_no_counter(cycles_refusal))
        return refuse_branches(planner, SPROF_NO_COUNTERS);
    if (planner->plan->branches.insists)
        return sprof_fail(planner->error,
                          "the branch hardware needs a hardware event, but sprof %s",
                          planner->error->message);
    return add_own(planner, (struct own_event){.name = "cpu-clock"}) == 0 &&
           noted(planner,
                 sprof_run_note(
                     planner->negotiator.run, "sampling cpu-clock%s in place of cycles: %s",
                     planner->negotiator.options->period ? " (so the period is in ns)" : "",
                     sprof_errno_is_no_counter(cycles_refusal)
                         ? SPROF_NO_COUNTERS
                         : "the kernel refused them; -e cycles says why"));
}

/* The nearer the cache that a vendor means, the faster it can miss: at worst about once in 10
 * cycles for the last level, in 4 for L2 and in 2 for L1. */
static uint64_t cache_misses_period(enum sprof_vendor vendor)
{
    static const uint64_t periods[] = {[SPROF_VENDOR_UNKNOWN] = 200003,
                                       [SPROF_VENDOR_INTEL] = 70001,
                                       [SPROF_VENDOR_AMD] = 150001,
                                       [SPROF_VENDOR_ARM] = 200003};
    return periods[vendor];
}

static bool add_misses(struct planner *planner, const char *name, uint64_t period)
{
    return add_if_possible(planner, (struct own_event){.name = name,
                                                       .period = period,
                                                       .rate_hz = TYPICAL_MISSES_RATE_HZ,
                                                       .is_paced = true});
}

static bool add_default(struct planner *planner)
{
    int refusal = add_own(planner, (struct own_event){.name = "cycles"});
    if (refusal != 0)
        return refusal != ENOMEM && add_clock(planner, refusal);
    const struct sprof_record_options *options = planner->negotiator.options;
    if (options->period == 0 && options->frequency == 0 &&
        !(add_misses(planner, "cache-misses", cache_misses_period(planner->plan->pmus.vendor)) &&
          add_misses(planner, "branch-misses", BRANCH_MISSES_PERIOD)))
        return false;
    return add_if_possible(
        planner, (struct own_event){.name = "instructions", .is_paced = true, .count_only = true});
}

/* Faults come in bursts, which the kernel's frequency mode follows badly, so each is sampled. */
static bool add_page_faults(struct planner *planner, const char *reason)
{
    const struct sprof_record_options *options = planner->negotiator.options;
    bool has_rate = options->event_list_count == 0 && (options->period || options->frequency);
    bool has_unwinding = options->unwind != SPROF_UNWIND_AUTO || options->stack_copy_size != 0;
    const struct own_event faults = {.name = "page-faults",
                                     .period = !has_rate,
                                     .shuns_kernel_copy = !has_rate && !has_unwinding};
    return add_own(planner, faults) == 0 &&
           noted(planner, sprof_run_note(planner->negotiator.run,
                                         "data addresses come from page-faults, which show where "
                                         "memory is first touched, and not cache misses: %s",
                                         reason));
}

static bool add_data_events(struct planner *planner)
{
    const sprof_event_requests *events = &planner->plan->events;
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].attr.sample_type & PERF_SAMPLE_ADDR)
            return true;
    struct sprof_data_events offered = sprof_hardware_data_events(&planner->plan->pmus);
    if (!offered.first)
        return add_page_faults(planner, offered.account);
    int refusal = add_own(planner, (struct own_event){.name = offered.first});
    if (refusal != 0)
        return refusal != ENOMEM &&
               add_page_faults(planner, planner->plan->pmus.vendor == SPROF_VENDOR_AMD
                                            ? "the kernel refused IBS, which takes Linux 6.2, and "
                                              "before 6.14 also " SPROF_KERNEL_REMEDY
                                            : "the kernel refused PEBS, which most VMs hide");
    if (!noted(planner, sprof_run_note(planner->negotiator.run, "data addresses come from %s",
                                       offered.account)))
        return false;
    const struct sprof_record_options *options = planner->negotiator.options;
    return !offered.second || options->period != 0 || options->frequency != 0 ||
           add_if_possible(planner, (struct own_event){.name = offered.second});
}

/* The wall clock takes the stacks of running threads from a clock's samples. */
static bool add_clock_for_wall(struct planner *planner)
{
    const sprof_event_requests *events = &planner->plan->events;
    for (size_t i = 0; i < events->count; i++)
        if (sprof_event_is_clock(&events->items[i].attr))
            return true;
    uint64_t period =
        planner->negotiator.options->period ? SPROF_NS_PER_S / SPROF_DEFAULT_FREQUENCY : 0;
    return add_own(planner, (struct own_event){.name = "cpu-clock", .period = period}) == 0;
}

static bool has_branches(const struct sprof_plan *plan)
{
    for (size_t i = 0; i < plan->events.count; i++)
        if (plan->events.items[i].attr.branch_sample_type != 0)
            return true;
    return false;
}

static bool offers_brs(const struct sprof_pmus *pmus)
{
    return pmus->cores.count == 1 && sprof_pmu_has_alias(pmus, &pmus->cores.items[0], BRS_EVENT);
}

/* Zen 3 keeps history only for an event of its own, at a fixed period. */
static bool add_brs(struct planner *planner)
{
    const sprof_event_requests *events = &planner->plan->events;
    for (size_t i = 0; i < events->count; i++)
        if (strcasecmp(events->items[i].name, BRS_EVENT) == 0)
            return sprof_fail(planner->error, "cannot record branch history: " BRS_EVENT
                                              " needs a fixed period above 16, and no filter");
    if (add_own(planner, (struct own_event){.name = BRS_EVENT, .period = BRS_PERIOD}) != 0)
        return false;
    return noted(planner,
                 sprof_run_note(planner->negotiator.run,
                                "branch history comes with the added event " BRS_EVENT
                                ", every %d taken branches: this CPU keeps it for no other",
                                BRS_PERIOD));
}

static bool note_events_without_branches(const struct planner *planner)
{
    const struct sprof_plan *plan = planner->plan;
    bool wants_callers = plan->branches.filter & PERF_SAMPLE_BRANCH_CALL_STACK;
    for (size_t i = 0; i < plan->events.count; i++) {
        const struct sprof_event_request *request = &plan->events.items[i];
        bool could_have = plan->branches.insists || sprof_request_can_have_history(request);
        if (could_have && !request->count_only && request->attr.branch_sample_type == 0 &&
            !sprof_run_note(planner->negotiator.run,
                            wants_callers ? "%s cannot use the LBR, so its stacks are unwound"
                                          : "the samples of %s carry no branch history",
                            request->name))
            return sprof_out_of_memory(planner->error);
    }
    return true;
}

static bool settle_branches(struct planner *planner)
{
    const struct sprof_plan *plan = planner->plan;
    struct sprof_branch_wish wish = plan->branches;
    bool wants_callers = wish.filter & PERF_SAMPLE_BRANCH_CALL_STACK;
    bool has_brs = !wants_callers && offers_brs(&plan->pmus);
    if (wish.insists && has_brs && !has_branches(plan) && !add_brs(planner))
        return false;
    if (has_branches(plan))
        return note_events_without_branches(planner);
    int refusal = planner->negotiator.branch_refusal;
    const char *cause = refusal != 0 ? sprof_branch_refusal_cause(wish.filter, refusal)
                                     : "software events cannot use the branch hardware";
    if (wish.insists)
        return refuse_branches(planner, cause);
    return refusal == 0 ||
           noted(planner, sprof_run_note(planner->negotiator.run, "no branch history: %s",
                                         has_brs ? "on this CPU it takes one more event; -b adds it"
                                                 : cause));
}

static bool settle_tracker(const struct planner *planner)
{
    const struct sprof_system *system = planner->plan->pmus.system;
    struct sprof_event_request tracker = {.name = "the mappings", .attr = sprof_attr_placeholder()};
    sprof_attr_for_counting(&tracker.attr, planner->negotiator.options);
    sprof_attr_track_tasks(&tracker.attr);
    tracker.attr.mmap_data = planner->negotiator.options->data;
    tracker.attr.inherit = 1;
    int error_number = sprof_weaken_until_open(system, &tracker);
    if (error_number != 0) {
        sprof_explain_refusal(system, &tracker, error_number, planner->error);
        return false;
    }
    planner->plan->tracker = tracker.attr;
    return tracker.attr.build_id ||
           noted(planner, sprof_run_note(planner->negotiator.run,
                                         "build ids come from the files, not the kernel: that "
                                         "takes Linux 5.12"));
}

bool sprof_plan_parse(struct sprof_plan *plan, const struct sprof_system *system,
                      const struct sprof_record_options *options, struct sprof_error *error)
{
    if (!sprof_pmus_read(&plan->pmus, system))
        return sprof_out_of_memory(error);
    for (size_t i = 0; i < options->event_list_count; i++)
        if (!sprof_parse_events(&plan->pmus, options->event_lists[i], &plan->events, error))
            return false;
    return sprof_branch_wish_of(options, &plan->branches, error);
}

bool sprof_plan_find_cpus(struct sprof_plan *plan, struct sprof_error *error)
{
    if (sprof_system_cpus(plan->pmus.system, SPROF_ONLINE_CPUS, &plan->cpus))
        return true;
    return errno == ENOMEM
               ? sprof_out_of_memory(error)
               : sprof_fail(error, "cannot list the CPUs from " SPROF_ONLINE_CPUS ". Mount /sys.");
}

bool sprof_plan_make(struct sprof_plan *plan, const struct sprof_system *system,
                     const struct sprof_record_options *options, struct sprof_run *run,
                     struct sprof_error *error)
{
    if (!sprof_plan_parse(plan, system, options, error) || !sprof_plan_find_cpus(plan, error))
        return false;
    struct planner planner = {plan, {&plan->pmus, options, plan->branches, run, 0}, error};
    sprof_event_requests named = plan->events;
    plan->events = (sprof_event_requests){0};
    bool added =
        named.count > 0 || options->data ? add_named(&planner, &named) : add_default(&planner);
    added = added && (!options->data || add_data_events(&planner));
    sprof_vec_free(&named);
    plan->branch_refusal = planner.negotiator.branch_refusal;
    if (!added || !settle_branches(&planner) || (options->wall && !add_clock_for_wall(&planner)))
        return false;
    for (size_t i = 0; i < plan->events.count; i++) {
        struct sprof_event event =
            sprof_describe_request(plan->pmus.vendor, &plan->events.items[i]);
        if (!sprof_run_add_event(run, &event))
            return sprof_out_of_memory(error);
    }
    return settle_tracker(&planner);
}

void sprof_plan_share_enabled_time(const struct sprof_plan *plan, struct sprof_run *run)
{
    for (size_t first = 0, count; first < SPROF_MIN(run->event_count, plan->events.count);
         first += count) {
        count = sprof_event_part_count(&plan->events, first);
        if (sprof_plan_covers_all_cores(plan, first))
            continue;
        for (size_t i = first; i < first + count; i++)
            run->events[i].tallies[SPROF_EVENT_ENABLED_NS] =
                run->events[i].tallies[SPROF_EVENT_RUNNING_NS];
    }
}

void sprof_plan_clear(struct sprof_plan *plan)
{
    sprof_vec_free(&plan->events);
    sprof_vec_free(&plan->cpus);
    sprof_pmus_clear(&plan->pmus);
}
