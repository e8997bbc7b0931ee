/* A command is sampled on whichever CPU it runs. */
#include <stdio.h>

#include "guest/guest.h"

enum {
    CPU_COUNT = 4
};

/* Returns the CPUs that have samples, one bit each. */
static unsigned sampled_cpus(const char *cpus)
{
    char script[512];
    snprintf(script, sizeof(script), "for cpu in %s; do taskset -c $cpu %s spin 60; done", cpus,
             TASKS);
    const struct recorded *recorded =
        record_ok(SPROF("record", "-e", "cycles", "-c", "4000037", "--", "sh", "-c", script));
    unsigned sampled = 0;
    for (size_t i = 0; i < recorded->samples.count; i++) {
        const struct sprof_sample *sample = &recorded->samples.items[i];
        ck_assert_uint_lt(sample->cpu, CPU_COUNT);
        if (strcmp(sprof_catalog_thread(recorded->catalog, sample->thread)->name, "spinner") == 0)
            sampled |= 1U << sample->cpu;
    }
    return sampled;
}

START_TEST(samples_name_their_cpus)
{
    ck_assert_uint_eq(sampled_cpus("0 2 3"), 1 << 0 | 1 << 2 | 1 << 3);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, samples_name_their_cpus);
}
