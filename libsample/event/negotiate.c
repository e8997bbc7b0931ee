#include "event/negotiate.h"

#include <errno.h>

#include "event/attr.h"
#include "event/kind.h"
#include "event/rate.h"
#include "event/refusal.h"
#include "event/rehearsal.h"
#include "event/uprobe.h"

enum {
    HISTORY_REHEARSAL_NS = 50000,
    PRECISION_MASK = 3
};

static bool needs_kernel(const struct sprof_event_request *request)
{
    return request->insists_on_kernel || sprof_kind_of(&request->attr)->needs_kernel;
}

/* Gives up one thing that may have caused the error, the newest kernel feature first. */
static bool weaken(struct sprof_event_request *request, int error_number)
{
    struct perf_event_attr *attr = &request->attr;
    if (error_number == EINVAL && (attr->read_format & PERF_FORMAT_LOST)) {
        attr->read_format &= ~(uint64_t)PERF_FORMAT_LOST;
    } else if (error_number == EINVAL && attr->build_id) {
        attr->build_id = 0;
    } else if (error_number == EINVAL && (attr->sample_type & PERF_SAMPLE_WEIGHT_STRUCT)) {
        attr->sample_type ^= PERF_SAMPLE_WEIGHT_STRUCT | PERF_SAMPLE_WEIGHT;
    } else if (error_number == ENOENT && sprof_event_is_generic(attr) &&
               attr->config > PERF_HW_EVENT_MASK) {
        /* Older kernels for Arm cannot be told the PMU, and choose it by the CPU. */
        attr->config &= PERF_HW_EVENT_MASK;
    } else {
        return false;
    }
    return true;
}

int sprof_try_request(const struct sprof_system *system, const struct sprof_event_request *request,
                      int cpu)
{
    if (request->leader_config == 0)
        return sprof_system_try(system, request->attr, cpu);
    struct perf_event_attr leader = sprof_attr_leader(&request->attr, request->leader_config);
    leader.disabled = 1;
    int leader_fd = system->open_event(system->context, &leader, SPROF_THIS_THREAD, cpu);
    if (leader_fd < 0)
        return -leader_fd;
    int fd =
        system->open_member(system->context, &request->attr, SPROF_THIS_THREAD, cpu, leader_fd);
    if (fd >= 0)
        system->close_event(system->context, fd);
    system->close_event(system->context, leader_fd);
    return fd < 0 ? -fd : 0;
}

int sprof_weaken_until_open(const struct sprof_system *system, struct sprof_event_request *request)
{
    int cpu = sprof_request_trial_cpu(request);
    int error_number;
    do
        error_number = sprof_try_request(system, request, cpu);
    while (error_number != 0 && weaken(request, error_number));
    return error_number;
}

/* Some PMUs insist on exclude_guest and others refuse it. Trying each from the full attr keeps the
 * features that were not at fault. */
static int try_either_guest_bit(const struct sprof_system *system,
                                struct sprof_event_request *request)
{
    struct sprof_event_request with_guest = *request;
    with_guest.attr.exclude_guest = 0;
    int error_number = sprof_weaken_until_open(system, request);
    if (error_number != EINVAL || sprof_weaken_until_open(system, &with_guest) != 0)
        return error_number;
    *request = with_guest;
    return 0;
}

struct attempt {
    struct sprof_negotiator *negotiator;
    struct sprof_event_request asked; /* as parsed */
    struct sprof_event_request result;
};

static int try_modes(struct attempt *attempt, unsigned precision, uint64_t branch_filter,
                     bool user_only)
{
    const struct sprof_negotiator *negotiator = attempt->negotiator;
    struct perf_event_attr *attr = &attempt->result.attr;
    attempt->result = attempt->asked;
    attr->precise_ip = precision & PRECISION_MASK;
    attempt->result.was_denied_kernel = user_only && !attr->exclude_kernel;
    attr->exclude_kernel |= user_only;
    if (attempt->asked.count_only)
        sprof_attr_for_counting(attr, negotiator->options);
    else
        sprof_attr_for_sampling(attr, negotiator->options, branch_filter);
    if (attempt->asked.wants_data)
        sprof_attr_sample_data(attr);
    return try_either_guest_bit(negotiator->pmus->system, &attempt->result);
}

static int try_form(struct attempt *attempt, unsigned precision, uint64_t branch_filter)
{
    attempt->result = attempt->asked;
    int error_number = attempt->asked.is_probe ? sprof_try_uprobes(attempt->negotiator->pmus) : 0;
    if (attempt->asked.attr.type == PERF_TYPE_TRACEPOINT && attempt->asked.attr.config == 0)
        error_number = ENOENT;
    if (error_number != 0)
        return error_number;
    error_number = try_modes(attempt, precision, branch_filter, false);
    if (error_number != EACCES || needs_kernel(&attempt->asked))
        return error_number;
    return try_modes(attempt, precision, branch_filter, true);
}

/* An LBR that runs on into the interrupt handler fills with the handler's branches. One that is
 * set to user mode stops there anyway. */
static bool must_avoid_kernel_branches(const struct sprof_negotiator *negotiator)
{
    return negotiator->pmus->lacks_lbr_freeze &&
           !(negotiator->branches.filter & PERF_SAMPLE_BRANCH_PLM_ALL);
}

/* Intel's LBR has one filter for the whole core. An event that wants another than a CPU-wide
 * profiler's opens, and then never gets a counter. */
static bool history_keeps_off_counters(const struct sprof_system *system,
                                       struct sprof_event_request request)
{
    struct sprof_rehearsal_result reading;
    if (!sprof_rehearse(system, &request, HISTORY_REHEARSAL_NS, &reading) || reading.running_ns > 0)
        return false;
    /* If it cannot run without history either, all counters are taken for now. */
    sprof_attr_drop_history(&request.attr);
    return sprof_rehearse(system, &request, HISTORY_REHEARSAL_NS, &reading) &&
           reading.running_ns > 0;
}

static int try_with_history(struct attempt *attempt, unsigned precision, uint64_t filter)
{
    const struct sprof_pmus *pmus = attempt->negotiator->pmus;
    if (must_avoid_kernel_branches(attempt->negotiator))
        filter |= PERF_SAMPLE_BRANCH_USER;
    int error_number = try_form(attempt, precision, filter);
    if (error_number != 0)
        return error_number;
    return history_keeps_off_counters(pmus->system, attempt->result) ? EBUSY : 0;
}

/* Precision was asked for, so it outranks branches that were not. AMD cannot give both. */
static int try_forms(struct attempt *attempt, unsigned most_precision)
{
    struct sprof_negotiator *negotiator = attempt->negotiator;
    struct sprof_branch_wish wish = negotiator->branches;
    if (!sprof_request_can_have_history(&attempt->asked))
        wish = (struct sprof_branch_wish){0};
    int branch_refusal = 0;
    unsigned least = attempt->asked.needs_precision;
    for (unsigned precision = most_precision + 1; wish.insists && precision-- > least;) {
        branch_refusal = try_with_history(attempt, precision, wish.filter);
        if (branch_refusal == 0)
            return 0;
    }
    int error_number = EINVAL;
    for (unsigned precision = most_precision + 1; error_number != 0 && precision-- > least;) {
        if (wish.filter != 0 && !wish.insists) {
            branch_refusal = try_with_history(attempt, precision, wish.filter);
            if (branch_refusal == 0)
                return 0;
        }
        error_number = try_form(attempt, precision, 0);
    }
    if (error_number == 0 && branch_refusal != 0)
        negotiator->branch_refusal = branch_refusal;
    return error_number;
}

/* Why precision is not even tried, or NULL. */
static const char *bar_to_precision(const struct sprof_negotiator *negotiator,
                                    const struct sprof_event_request *request)
{
    if (!sprof_event_uses_counter(&request->attr))
        return "only hardware events have it";
    if (negotiator->pmus->vendor == SPROF_VENDOR_ARM)
        return "Arm's core counters ignore it";
    /* Data outranks the way of unwinding. */
    if (!request->needs_precision && negotiator->options->unwind == SPROF_UNWIND_DWARF &&
        negotiator->options->max_callers > 0)
        return "it cannot go with the stack copies of --unwind dwarf";
    return NULL;
}

static bool note_precision(const struct attempt *attempt, const char *bar)
{
    const struct sprof_record_options *options = attempt->negotiator->options;
    struct sprof_run *run = attempt->negotiator->run;
    const char *name = attempt->asked.name;
    unsigned asked = attempt->asked.attr.precise_ip;
    unsigned given = attempt->result.attr.precise_ip;
    if (given == 0)
        return asked == 0 || sprof_run_note(run, "sampling %s without precision: %s", name,
                                            bar ? bar : "this machine refuses it for that event");
    if (given < asked &&
        !sprof_run_note(run, "sampling %s at precision %u, the most that this machine gives it",
                        name, given))
        return false;
    bool wants_copies =
        options->unwind == SPROF_UNWIND_AUTO || options->unwind == SPROF_UNWIND_DWARF;
    return !wants_copies || options->max_callers == 0 ||
           sprof_run_note(run,
                          "the callers of %s come from frame pointers: a precise sample does not "
                          "match a stack copy",
                          name);
}

static bool note_unfrozen_lbr(const struct attempt *attempt)
{
    const struct sprof_negotiator *negotiator = attempt->negotiator;
    const struct perf_event_attr *attr = &attempt->result.attr;
    if (!negotiator->pmus->lacks_lbr_freeze || attr->branch_sample_type == 0)
        return true;
    if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_KERNEL)
        return sprof_run_note(negotiator->run,
                              "this CPU cannot freeze its LBR, so histories end in the kernel's "
                              "branches of taking the sample; -j any,u avoids that");
    return attr->exclude_kernel || !must_avoid_kernel_branches(negotiator) ||
           sprof_run_note(negotiator->run,
                          "branch history is of user mode only: this CPU cannot freeze its LBR, "
                          "so the kernel's branches would be those of taking the sample");
}

static bool note_concessions(const struct attempt *attempt)
{
    struct sprof_run *run = attempt->negotiator->run;
    const struct perf_event_attr *attr = &attempt->result.attr;
    bool noted = note_unfrozen_lbr(attempt);
    if (attempt->result.was_denied_kernel)
        noted &=
            sprof_run_note(run, "sampling user mode only: kernel mode takes " SPROF_KERNEL_REMEDY);
    if (!attr->exclude_guest)
        noted &= sprof_run_note(run,
                                "%s includes time in virtual machines: its PMU cannot leave "
                                "them out",
                                attempt->asked.name);
    if (!(attr->read_format & PERF_FORMAT_LOST))
        noted &= sprof_run_note(run, "samples lost in the last moments go uncounted: that takes "
                                     "Linux 6.0");
    return noted;
}

int sprof_negotiate_counter(struct sprof_negotiator *negotiator,
                            struct sprof_event_request *request)
{
    struct attempt attempt = {.negotiator = negotiator, .asked = *request};
    int error_number = try_form(&attempt, 0, 0);
    *request = attempt.result;
    return error_number;
}

int sprof_negotiate(struct sprof_negotiator *negotiator, struct sprof_event_request *request)
{
    const struct sprof_system *system = negotiator->pmus->system;
    if (!request->count_only &&
        !sprof_choose_rate(system, negotiator->options, request, negotiator->run))
        return ENOMEM;
    struct attempt attempt = {.negotiator = negotiator, .asked = *request};
    const char *bar = bar_to_precision(negotiator, request);
    int error_number = try_forms(&attempt, bar ? 0 : request->attr.precise_ip);
    *request = attempt.result;
    if (error_number != 0)
        return error_number;
    if (!note_concessions(&attempt) || !note_precision(&attempt, bar))
        return ENOMEM;
    return sprof_fit_rate_to_clock(system, request, negotiator->run) ? 0 : ENOMEM;
}
