/* The findings of sprof doctor and sprof list, on models of other machines. */
#include <stdio.h>

#include "event/models.h"

static char output[1 << 16];

static void take_finding(void *context, const struct sprof_finding *finding)
{
    static const char *const words[] = {"ok", "limited", "missing"};
    fprintf(context, "%s %s: %s -> %s\n", finding->topic, words[finding->health], finding->detail,
            finding->remedy ? finding->remedy : "");
}

static const struct {
    struct machine machine;
    const char *finding;
} findings[] = {
    {{.cpu = NO_PMU},
     "hardware counters missing: this machine exposes no hardware counters (a VM?) -> use bare"},
    {{.cpu = SKYLAKE}, "precise sampling ok: up to cycles:ppp "},
    {{.cpu = SKYLAKE}, "branch history ok"},
    {{.cpu = SKYLAKE},
     "locked memory limited: 512.0 KiB of sample buffers a CPU, which hold 13 ms"},
    /* The allowance of 1.8 MiB would hold 49 ms, but no ring has that size. */
    {{SKYLAKE, .locked_kib = 8192},
     "locked memory limited: 1.0 MiB of sample buffers a CPU, which hold 26 ms"},
    {{NO_PMU, .locked_kib = 8192},
     "locked memory ok: 1.0 MiB of sample buffers a CPU, which hold 41 ms"},
    {{SKYLAKE, .lbr_filter_in_use = PERF_SAMPLE_BRANCH_COND},
     "branch history missing: another tracer or profiler"},
    {{.cpu = SKYLAKE}, "capabilities limited: no CAP_PERFMON"},
    {{SKYLAKE, .paranoid = -1}, "locked memory ok"},
    {{.cpu = ALDER_LAKE}, "counters ok: cycles, cache-misses, branch-misses, on a hybrid CPU"},
    {{.cpu = ALDER_LAKE}, "descriptors limited: 4096: enough to attach to about 136 threads"},
    {{.cpu = ZEN_3}, "branch history limited"},
    {{.cpu = ZEN_4}, "precise sampling ok: up to cycles:pp "},
    {{ZEN_4, .paranoid = 2}, "-> AMD's IBS takes"},
    {{ZEN_4, .paranoid = 2}, "user mode only -> sudo sysctl kernel.perf_event_paranoid=1"},
    {{.cpu = NEOVERSE}, "branch history missing"},
    {{.cpu = NEOVERSE}, "precise sampling missing"},
    {{.paranoid = 3}, "cannot sample -> sudo sysctl kernel.perf_event_paranoid=2"},
    {{.has_seccomp_filter = true}, "seccomp missing: a filter blocks perf_event_open -> allow"},
};

START_TEST(each_shortfall_is_found_with_its_remedy)
{
    struct machine machine = findings[_i].machine;
    FILE *out = fmemopen(output, sizeof(output), "w");
    bool can_sample = sprof_diagnose_system(model_of(machine), take_finding, out);
    fclose(out);
    ck_assert_int_eq(can_sample, machine.paranoid < 3 && !machine.has_seccomp_filter);
    assert_contains(output, findings[_i].finding);
}

static void take_event(void *context, const struct sprof_listed_event *event)
{
    fprintf(context, "%s %s %s\n", event->name, event->refusal ? "no" : "yes", event->description);
}

static const char *listing(enum cpu_model cpu, const char *pattern)
{
    FILE *out = fmemopen(output, sizeof(output), "w");
    sprof_list_events_of(model_of((struct machine){.cpu = cpu}), pattern, take_event, out);
    fclose(out);
    return output;
}

START_TEST(the_list_says_what_opens)
{
    assert_contains(listing(ZEN_4, "CACHE-MISSES"), "cache-misses yes L2 cache misses");
    assert_contains(listing(NO_PMU, "hardware"), "cycles no");
    assert_contains(listing(NO_PMU, "hw"), "cycles no");
    assert_contains(listing(NO_PMU, "SW"), "cpu-clock yes");
    assert_contains(listing(SKYLAKE, "stalled-*end"), "stalled-cycles-backend no");
    ck_assert_str_eq(listing(SKYLAKE, "mem-loads"), "mem-loads yes \n");
    ck_assert_str_eq(
        listing(ALDER_LAKE, "mem-loads"),
        "cpu_atom/mem-loads/ yes \ncpu_core/mem-loads/ yes \ncpu_core/mem-loads-aux/ yes \n");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_shortfall_is_found_with_its_remedy, 0,
                        SPROF_COUNT_OF(findings));
    tcase_add_test(tests, the_list_says_what_opens);
}
