#include <string.h>

#include "event/request.h"
#include "harness/program.h"
#include "harness/suite.h"

#define HARDWARE(name) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##name
#define SOFTWARE(name) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##name

static const struct {
    const char *text;
    uint32_t type;
    uint64_t config;
    const char *modes;
    uint64_t rate;
    bool is_frequency;
} valid[] = {
    {"cycles", HARDWARE(CPU_CYCLES), "uk", 0, false},
    {"Cache-Misses:U", HARDWARE(CACHE_MISSES), "u", 0, false},
    {"branches:k", HARDWARE(BRANCH_INSTRUCTIONS), "k", 0, false},
    {"ref-cycles:u:k", HARDWARE(REF_CPU_CYCLES), "uk", 0, false},
    {"bus-cycles", HARDWARE(BUS_CYCLES), "uk", 0, false},
    {"stalled-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND), "uk", 0, false},
    {"stalled-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND), "uk", 0, false},
    {"page-faults/period=100/", SOFTWARE(PAGE_FAULTS), "uk", 100, false},
    {"faults/PERIOD=10k/u", SOFTWARE(PAGE_FAULTS), "u", 10000, false},
    {"cpu-clock:u/freq=99/", SOFTWARE(CPU_CLOCK), "u", 99, true},
    {"task-clock/freq=99/:k", SOFTWARE(TASK_CLOCK), "k", 99, true},
    {"CS", SOFTWARE(CONTEXT_SWITCHES), "uk", 0, false},
    {"context-switches", SOFTWARE(CONTEXT_SWITCHES), "uk", 0, false},
    {"migrations", SOFTWARE(CPU_MIGRATIONS), "uk", 0, false},
    {"minor-faults", SOFTWARE(PAGE_FAULTS_MIN), "uk", 0, false},
    {"major-faults:u", SOFTWARE(PAGE_FAULTS_MAJ), "u", 0, false},
    {"l1-dcache-load-misses", PERF_TYPE_HW_CACHE, 0x10000, "uk", 0, false},
    {"r00c4:u", PERF_TYPE_RAW, 0xc4, "u", 0, false},
};

static const struct sprof_pmus pmus = {.system = &sprof_this_system};

START_TEST(events_parse)
{
    sprof_event_requests requests = {0};
    struct sprof_error error;
    ck_assert_msg(sprof_parse_events(&pmus, valid[_i].text, &requests, &error), "%s",
                  error.message);
    ck_assert_uint_eq(requests.count, 1);
    ck_assert_str_eq(requests.items[0].name, valid[_i].text);
    const struct perf_event_attr *attr = &requests.items[0].attr;
    ck_assert_uint_eq(attr->type, valid[_i].type);
    ck_assert_uint_eq(attr->config, valid[_i].config);
    ck_assert_uint_eq(attr->exclude_user, !strchr(valid[_i].modes, 'u'));
    ck_assert_uint_eq(attr->exclude_kernel, !strchr(valid[_i].modes, 'k'));
    ck_assert_uint_eq(attr->sample_period, valid[_i].rate);
    ck_assert_uint_eq(attr->freq, valid[_i].is_frequency);
    sprof_vec_free(&requests);
}
END_TEST

static const char *const invalid[][2] = {
    {"", "empty"},
    {"cycles,,faults", "empty"},
    {"cycels", "unknown event \"cycels\""},
    {"cycles:z", "unknown event"},
    {"cycles/period=5", "closing slash"},
    {"cycles/period=0/", "above 0"},
    {"cycles/freq/", "above 0"},
    {"cycles/speed=5/", "unknown term \"speed\""},
    {"cycles/period=5,freq=5/", "more than one"},
    {"cycles/period=5/z", "unknown modifier"},
    {"cycles, CYCLES", "given twice"},
};

START_TEST(mistakes_are_named)
{
    sprof_event_requests requests = {0};
    struct sprof_error error;
    ck_assert(!sprof_parse_events(&pmus, invalid[_i][0], &requests, &error));
    assert_contains(error.message, invalid[_i][1]);
    sprof_vec_free(&requests);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, events_parse, 0, SPROF_COUNT_OF(valid));
    tcase_add_loop_test(tests, mistakes_are_named, 0, SPROF_COUNT_OF(invalid));
}
