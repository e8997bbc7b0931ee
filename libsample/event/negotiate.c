#include "event/negotiate.h"

#include <errno.h>
#include <limits.h>

#include "event/attr.h"
#include "event/kind.h"
#include "event/refusal.h"

enum {
    MIN_CLOCK_PERIOD_NS = 10000,
    MAX_CLOCK_FREQUENCY = 100000,
    KERNEL_DEFAULT_LIMIT = 100000,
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
    } else if (error_number == ENOENT && sprof_event_is_generic(attr) &&
               attr->config > PERF_HW_EVENT_MASK) {
        /* Older kernels for Arm cannot be told the PMU, and choose it by the CPU. */
        attr->config &= PERF_HW_EVENT_MASK;
    } else {
        return false;
    }
    return true;
}

int sprof_weaken_until_open(const struct sprof_system *system, struct sprof_event_request *request)
{
    int cpu = request->core && request->core->cpus.count > 0 ? request->core->cpus.items[0]
                                                             : SPROF_ANY_CPU;
    int error_number;
    do
        error_number = sprof_system_try(system, request->attr, cpu);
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
    bool tracks_tasks;
    struct sprof_event_request result;
};

static int try_modes(struct attempt *attempt, unsigned precision, uint64_t branch_filter,
                     bool user_only)
{
    const struct sprof_negotiator *negotiator = attempt->negotiator;
    struct perf_event_attr *attr = &attempt->result.attr;
    attempt->result = attempt->asked;
    attr->precise_ip = precision & PRECISION_MASK;
    attr->exclude_kernel |= user_only;
    if (attempt->asked.count_only)
        sprof_attr_for_counting(attr, negotiator->options);
    else
        sprof_attr_for_sampling(attr, negotiator->options, branch_filter);
    sprof_attr_track_tasks(attr, attempt->tracks_tasks);
    return try_either_guest_bit(negotiator->pmus->system, &attempt->result);
}

static int try_form(struct attempt *attempt, unsigned precision, uint64_t branch_filter)
{
    int error_number = try_modes(attempt, precision, branch_filter, false);
    if (error_number != EACCES || needs_kernel(&attempt->asked))
        return error_number;
    return try_modes(attempt, precision, branch_filter, true);
}

/* Precision was asked for, so it outranks branches that were not. AMD cannot give both. */
static int try_forms(struct attempt *attempt, unsigned most_precision)
{
    struct sprof_negotiator *negotiator = attempt->negotiator;
    struct sprof_branch_wish wish = negotiator->branches;
    if (!sprof_request_can_have_history(&attempt->asked))
        wish = (struct sprof_branch_wish){0};
    int branch_refusal = 0;
    for (unsigned precision = most_precision + 1; wish.insists && precision-- > 0;) {
        branch_refusal = try_form(attempt, precision, wish.filter);
        if (branch_refusal == 0)
            return 0;
    }
    int error_number = EINVAL;
    for (unsigned precision = most_precision + 1; error_number != 0 && precision-- > 0;) {
        if (wish.filter != 0 && !wish.insists) {
            branch_refusal = try_form(attempt, precision, wish.filter);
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
                                    const struct perf_event_attr *attr)
{
    if (!sprof_event_uses_counter(attr))
        return "only hardware events have it";
    if (negotiator->pmus->vendor == SPROF_VENDOR_ARM)
        return "Arm's core counters ignore it";
    if (negotiator->options->unwind == SPROF_UNWIND_DWARF && negotiator->options->max_callers > 0)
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
    return options->unwind != SPROF_UNWIND_AUTO || options->max_callers == 0 ||
           sprof_run_note(run,
                          "the callers of %s come from frame pointers: a precise sample does not "
                          "match a stack copy",
                          name);
}

static bool note_concessions(const struct attempt *attempt)
{
    struct sprof_run *run = attempt->negotiator->run;
    const struct perf_event_attr *attr = &attempt->result.attr;
    bool noted = true;
    if (attr->exclude_kernel && !attempt->asked.attr.exclude_kernel)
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
    if (attempt->tracks_tasks && !attr->build_id)
        noted &= sprof_run_note(run, "build ids come from the files, not the kernel: that takes "
                                     "Linux 5.12");
    return noted;
}

/* The kernel refuses too high a frequency, and lengthens a clock's period without a word. */
static bool limit_rate(const struct sprof_negotiator *negotiator,
                       struct sprof_event_request *request)
{
    struct perf_event_attr *attr = &request->attr;
    sprof_attr_set_rate(attr, negotiator->options);
    bool is_clock = sprof_event_is_clock(attr);
    if (!attr->freq) {
        if (!is_clock || attr->sample_period >= MIN_CLOCK_PERIOD_NS)
            return true;
        attr->sample_period = MIN_CLOCK_PERIOD_NS;
        return sprof_run_note(negotiator->run,
                              "sampling %s every %d ns, the kernel's shortest period",
                              request->name, MIN_CLOCK_PERIOD_NS);
    }
    long limit = sprof_system_number(negotiator->pmus->system, SPROF_SYSCTL("max_sample_rate"),
                                     attr->sample_freq == SPROF_MAX_FREQUENCY ? KERNEL_DEFAULT_LIMIT
                                                                              : LONG_MAX);
    if (is_clock)
        limit = SPROF_MIN(limit, MAX_CLOCK_FREQUENCY);
    if (attr->sample_freq <= (uint64_t)limit)
        return true;
    attr->sample_freq = (uint64_t)limit;
    return sprof_run_note(negotiator->run,
                          "sampling at %ld Hz, the most that the kernel allows "
                          "(kernel.perf_event_max_sample_rate)",
                          limit);
}

int sprof_negotiate(struct sprof_negotiator *negotiator, struct sprof_event_request *request,
                    bool tracks_tasks)
{
    if (!request->count_only && !limit_rate(negotiator, request))
        return ENOMEM;
    struct attempt attempt = {
        .negotiator = negotiator, .asked = *request, .tracks_tasks = tracks_tasks};
    const char *bar = bar_to_precision(negotiator, &request->attr);
    int error_number = try_forms(&attempt, bar ? 0 : request->attr.precise_ip);
    *request = attempt.result;
    if (error_number != 0)
        return error_number;
    return note_concessions(&attempt) && note_precision(&attempt, bar) ? 0 : ENOMEM;
}
