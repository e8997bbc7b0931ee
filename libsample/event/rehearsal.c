#include "event/rehearsal.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include "support/clock.h"

enum {
    /* Reading the clock is a system call, whose cycles an event of user mode misses. */
    TURNS_BETWEEN_CLOCK_READS = 50000,
    /* Far longer than a rehearsal, and short enough for every PMU. */
    UNREACHED_PERIOD = 1 << 27
};

struct rehearsal {
    const struct perf_event_attr *attr;
    int cpu;
    uint64_t length_ns;
    struct sprof_rehearsal_result *reading;
    int error_number;
};

static void spin(uint64_t length_ns)
{
    uint64_t start_ns = sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    do {
        for (unsigned turn = 0; turn < TURNS_BETWEEN_CLOCK_READS; turn++)
            __asm__ volatile("");
    } while (start_ns != 0 && sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns < length_ns);
}

static bool read_event(int fd, struct sprof_rehearsal_result *reading)
{
    return read(fd, reading, sizeof(*reading)) == sizeof(*reading);
}

/* The first reading leaves out the time that setting up a counter takes, which is long in a VM. */
static void *perform(void *context)
{
    struct rehearsal *rehearsal = context;
    struct perf_event_attr attr = *rehearsal->attr;
    attr.read_format = PERF_FORMAT_TOTAL_TIME_RUNNING;
    int fd = sprof_this_system.open_event(NULL, &attr, SPROF_THIS_THREAD, rehearsal->cpu);
    if (fd < 0) {
        rehearsal->error_number = -fd;
        return NULL;
    }
    struct sprof_rehearsal_result before;
    struct sprof_rehearsal_result after;
    bool has_before = read_event(fd, &before);
    spin(rehearsal->length_ns);
    if (has_before && read_event(fd, &after))
        *rehearsal->reading = (struct sprof_rehearsal_result){after.count - before.count,
                                                              after.running_ns - before.running_ns};
    else
        rehearsal->error_number = EIO;
    close(fd);
    return NULL;
}

/* In a thread of its own, since a launched target would inherit a change to sprof's affinity. */
static int perform_on_cpu(struct rehearsal *rehearsal)
{
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof(cpus), &cpus) != 0 || !CPU_ISSET((size_t)rehearsal->cpu, &cpus))
        return EINVAL;
    CPU_ZERO(&cpus);
    CPU_SET((size_t)rehearsal->cpu, &cpus);
    pthread_attr_t settings;
    int error_number = pthread_attr_init(&settings);
    if (error_number != 0)
        return error_number;
    pthread_t thread;
    error_number = pthread_attr_setaffinity_np(&settings, sizeof(cpus), &cpus);
    if (error_number == 0)
        error_number = pthread_create(&thread, &settings, perform, rehearsal);
    pthread_attr_destroy(&settings);
    if (error_number != 0)
        return error_number;
    pthread_join(thread, NULL);
    return rehearsal->error_number;
}

int sprof_rehearse_here(void *context, const struct perf_event_attr *attr, int cpu,
                        uint64_t length_ns, struct sprof_rehearsal_result *reading)
{
    (void)context;
    struct rehearsal rehearsal = {attr, cpu, length_ns, reading, 0};
    if (cpu != SPROF_ANY_CPU)
        return perform_on_cpu(&rehearsal);
    perform(&rehearsal);
    return rehearsal.error_number;
}

bool sprof_rehearse(const struct sprof_system *system, const struct sprof_event_request *request,
                    uint64_t length_ns, struct sprof_rehearsal_result *reading)
{
    struct perf_event_attr attr = request->attr;
    attr.disabled = 0;
    attr.enable_on_exec = 0;
    attr.inherit = 0;
    attr.freq = 0;
    attr.sample_period = UNREACHED_PERIOD;
    if (!request->core)
        return system->rehearse(system->context, &attr, SPROF_ANY_CPU, length_ns, reading) == 0;
    const sprof_cpu_list *cpus = &request->core->cpus;
    for (size_t i = 0; i < cpus->count; i++)
        if (system->rehearse(system->context, &attr, cpus->items[i], length_ns, reading) == 0)
            return true;
    return false;
}
