/* Reads back what sprof record wrote, with no symbolizer in between. */
#ifndef SPROF_TESTS_RECORDED_H
#define SPROF_TESTS_RECORDED_H

#include "harness/program.h"
#include "sprof/reader.h"
#include "support/vec.h"

#define TASKS (WORKLOAD("tasks"))

struct recorded {
    struct sprof_catalog *catalog;
    struct sprof_run run;
    SPROF_VEC(struct sprof_sample) samples;
};

/* Fails the test unless the file reads, with its samples in time order. */
const struct recorded *read_recorded(const char *path);

/* The summed weights of the first event, a clock, in milliseconds. */
double thread_ms(const struct recorded *recorded, const char *thread_name);
double module_ms(const struct recorded *recorded, const char *module_name);

double tally_ms(const struct recorded *recorded, enum sprof_run_tally tally);
size_t event_samples(const struct recorded *recorded, uint32_t event);
double whole_stack_share(const struct recorded *recorded);

/* Starts sprof record, and returns once its events are open. The recording goes to sprof.data. */
struct child start_recording(const char *const argv[], void (*prepare)(void));

/* Likewise on a running task. `flag` is -p or -t. */
struct child start_attached(const char *flag, pid_t id, const char *event);

/* Time that a hypervisor takes passes for the kernel's event clocks, but not for a workload that
 * spins for an amount of CPU time. The first of these is a fixture. */
void start_counting_stolen_time(void);
double stolen_ms(void);

/* In points, for the shares of parts that each spin for an amount of CPU time, `ms` in all. At
 * SHARE_RATE each turn on a CPU is off by under a sample, so in half a second of 3 ms turns the
 * standard deviation is below 0.3 points. The rest allows for the start of the process, and for
 * stolen time, which is known only to 10 ms. */
#define SHARE_RATE "4999"
double share_tolerance(double ms);

/* For a timer's samples of `expected` ms of CPU time, which are off by a period for each thread
 * and CPU. */
#define assert_about_ms(ms, expected)                                                              \
    do {                                                                                           \
        ck_assert_double_ge((ms), 0.9 * (expected)-5);                                             \
        ck_assert_double_le((ms), 1.1 * (expected) + 5 + stolen_ms());                             \
    } while (0)

#endif
