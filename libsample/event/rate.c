#include "event/rate.h"

#include <errno.h>
#include <inttypes.h>

#include "event/cpu_clock.h"
#include "event/kind.h"
#include "support/clock.h"

#define ASSUMED_CLOCK_HZ UINT64_C(3000000000)

enum {
    MIN_CLOCK_PERIOD_NS = 10000,
    KERNEL_DEFAULT_LIMIT = 100000,
    /* For a fixed period of something that does not follow time. */
    GUESSED_RATE_HZ = 4000
};

uint64_t sprof_max_sample_rate(const struct sprof_system *system)
{
    long limit = sprof_system_number(system, SPROF_SYSCTL("max_sample_rate"), 0);
    return limit > 0 ? (uint64_t)limit : KERNEL_DEFAULT_LIMIT;
}

bool sprof_note_lowered_rate(struct sprof_run *run, uint64_t frequency)
{
    return sprof_run_note(run,
                          "sampling at %" PRIu64 " Hz, the most that the kernel allows "
                          "(kernel.perf_event_max_sample_rate)",
                          frequency);
}

/* The event's own rate outranks that of the options. */
static struct sprof_rate asked_rate(const struct perf_event_attr *attr,
                                    const struct sprof_record_options *options)
{
    if (attr->freq)
        return (struct sprof_rate){.frequency = attr->sample_freq};
    if (attr->sample_period != 0)
        return (struct sprof_rate){.period = attr->sample_period};
    if (options->period != 0)
        return (struct sprof_rate){.period = options->period};
    /* A probe has no frequency mode. */
    if (options->frequency != 0 && !sprof_event_is_probe(attr))
        return (struct sprof_rate){.frequency = options->frequency};
    return sprof_kind_of(attr)->default_rate;
}

/* What the event counts in a second of CPU time, as far as is known beforehand; or 0. */
static uint64_t units_a_second(const struct perf_event_attr *attr)
{
    if (sprof_event_is_clock(attr))
        return SPROF_NS_PER_S;
    return sprof_kind_of(attr)->unit == SPROF_UNIT_CYCLES ? ASSUMED_CLOCK_HZ : 0;
}

/* Works out the period of a paced event from its rate, and the rate of any other from its period.
 */
static void follow_speed(const struct sprof_system *system, struct sprof_event_request *request,
                         uint64_t speed)
{
    struct perf_event_attr *attr = &request->attr;
    if (request->is_paced) {
        attr->sample_period = SPROF_MAX(speed / request->rate_hz, 1);
        return;
    }
    uint64_t limit = sprof_max_sample_rate(system);
    uint64_t rate_hz = SPROF_MAX(speed / attr->sample_period, 1);
    request->rate_hz = SPROF_MIN(rate_hz, limit);
}

/* The kernel lengthens a clock's period without a word. */
static bool set_period(const struct sprof_system *system, struct sprof_event_request *request,
                       uint64_t period, struct sprof_run *run)
{
    struct perf_event_attr *attr = &request->attr;
    bool is_too_short = sprof_event_is_clock(attr) && period < MIN_CLOCK_PERIOD_NS;
    attr->sample_period = is_too_short ? MIN_CLOCK_PERIOD_NS : period;
    uint64_t speed = units_a_second(attr);
    if (speed != 0)
        follow_speed(system, request, speed);
    else if (request->rate_hz == 0)
        request->rate_hz = GUESSED_RATE_HZ;
    return !is_too_short ||
           sprof_run_note(run, "sampling %s every %d ns, the kernel's shortest period",
                          request->name, MIN_CLOCK_PERIOD_NS);
}

/* The kernel's frequency mode starts each thread on each CPU at a period of 1, and aims at wall
 * time. So an event whose speed is known gets a fixed period instead. */
static bool set_frequency(const struct sprof_system *system, struct sprof_event_request *request,
                          uint64_t frequency, struct sprof_run *run)
{
    struct perf_event_attr *attr = &request->attr;
    uint64_t limit = sprof_max_sample_rate(system);
    if (sprof_event_is_clock(attr))
        limit = SPROF_MIN(limit, SPROF_NS_PER_S / MIN_CLOCK_PERIOD_NS);
    request->rate_hz = SPROF_MIN(frequency, limit);
    uint64_t speed = units_a_second(attr);
    request->is_paced = speed != 0;
    attr->freq = !request->is_paced;
    if (request->is_paced)
        follow_speed(system, request, speed);
    else
        attr->sample_freq = request->rate_hz;
    return frequency <= limit || sprof_note_lowered_rate(run, limit);
}

bool sprof_choose_rate(const struct sprof_system *system,
                       const struct sprof_record_options *options,
                       struct sprof_event_request *request, struct sprof_run *run)
{
    struct sprof_rate rate = asked_rate(&request->attr, options);
    if (rate.period != 0)
        return set_period(system, request, rate.period, run);
    return set_frequency(system, request, rate.frequency, run);
}

bool sprof_fit_rate_to_clock(const struct sprof_system *system, struct sprof_event_request *request,
                             struct sprof_run *run)
{
    if (request->count_only || sprof_kind_of(&request->attr)->unit != SPROF_UNIT_CYCLES)
        return true;
    uint64_t clock_hz = sprof_find_cpu_clock(system, request);
    if (clock_hz != 0) {
        follow_speed(system, request, clock_hz);
        return true;
    }
    return !request->is_paced || sprof_run_note(run,
                                                "the period of %s assumes a clock of %" PRIu64
                                                " GHz: sprof could not measure the real one",
                                                request->name, ASSUMED_CLOCK_HZ / SPROF_NS_PER_S);
}

int sprof_open_within_rate_limit(const struct sprof_system *system, struct perf_event_attr *attr,
                                 int32_t tid, int cpu, int leader_fd)
{
    for (;;) {
        int fd = leader_fd == SPROF_NO_LEADER
                     ? system->open_event(system->context, attr, tid, cpu)
                     : system->open_member(system->context, attr, tid, cpu, leader_fd);
        if (fd != -EINVAL || !attr->freq)
            return fd;
        uint64_t limit = sprof_max_sample_rate(system);
        if (limit >= attr->sample_freq)
            return fd;
        attr->sample_freq = limit;
    }
}
