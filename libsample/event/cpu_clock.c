#include "event/cpu_clock.h"

#include <stdio.h>

#include "event/attr.h"
#include "event/rehearsal.h"
#include "support/clock.h"

#define CPUFREQ_LIMIT "/sys/devices/system/cpu/cpu%d/cpufreq/scaling_max_freq"

enum {
    ROUNDS = 2,
    ROUND_NS = 500000,
    /* Less says more about the counter than about the CPU. */
    SLOWEST_HZ = 10000000
};

/* Interrupts and a hypervisor can only lower a round's result, so the best one counts. */
static uint64_t measure(const struct sprof_system *system, struct sprof_event_request cycles)
{
    cycles.attr.exclude_user = 0;
    cycles.attr.precise_ip = 0;
    sprof_attr_drop_history(&cycles.attr);
    uint64_t best_hz = 0;
    for (int round = 0; round < ROUNDS; round++) {
        struct sprof_rehearsal_result reading;
        if (sprof_rehearse(system, &cycles, ROUND_NS, &reading) &&
            reading.running_ns >= ROUND_NS / 2)
            best_hz = SPROF_MAX(best_hz, reading.count * SPROF_NS_PER_S / reading.running_ns);
    }
    return best_hz >= SLOWEST_HZ ? best_hz : 0;
}

static uint64_t top_speed(const struct sprof_system *system, const struct sprof_pmu *core)
{
    char path[sizeof(CPUFREQ_LIMIT) + sizeof("2147483647")];
    snprintf(path, sizeof(path), CPUFREQ_LIMIT,
             core && core->cpus.count > 0 ? core->cpus.items[0] : 0);
    long khz = sprof_system_number(system, path, 0);
    return khz > 0 ? (uint64_t)khz * 1000 : 0;
}

/* A core that was idle takes longer to speed up than the measurement lasts. A busy one runs
 * between about 3/4 of its top speed, when all are busy, and the whole. */
uint64_t sprof_find_cpu_clock(const struct sprof_system *system,
                              const struct sprof_event_request *cycles)
{
    uint64_t measured_hz = measure(system, *cycles);
    uint64_t least_hz = top_speed(system, cycles->core) / 4 * 3;
    return SPROF_MAX(measured_hz, least_hz);
}
