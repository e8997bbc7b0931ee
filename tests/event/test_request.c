#include "event/models.h"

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
    {"cycles:H", HARDWARE(CPU_CYCLES), "uk", 0, false},
    {"cycles:uH", HARDWARE(CPU_CYCLES), "u", 0, false},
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
    {"LLC-misses", PERF_TYPE_HW_CACHE, 0x10002, "uk", 0, false},
    {"dTLB-stores", PERF_TYPE_HW_CACHE, 0x103, "uk", 0, false},
    {"r00c4:u", PERF_TYPE_RAW, 0xc4, "u", 0, false},
    {"R0x1A8", PERF_TYPE_RAW, 0x1a8, "uk", 0, false},
    {"cpu/event=0xd1,umask=32,inv,period=1000/k", PERF_TYPE_RAW, 0x8020d1, "k", 1000, false},
    {"CPU/Mem-Loads,UMASK=2/", PERF_TYPE_RAW, 0x2cd, "uk", 0, false},
    {"cpu/r20d1/u", PERF_TYPE_RAW, 0x20d1, "u", 0, false},
    {"cpu/branch-misses/", HARDWARE(BRANCH_MISSES), "uk", 0, false},
    {"mem-loads:u", PERF_TYPE_RAW, 0x1cd, "u", 0, false},
    {"software/config=2/", SOFTWARE(PAGE_FAULTS), "uk", 0, false},
    {"skl::mem_load_retired.l3_miss/period=7/", PERF_TYPE_RAW, 0x20d1, "uk", 7, false},
    {"skl::UOPS_ISSUED:ANY:u:c=2:i:freq=50", PERF_TYPE_RAW, 0x280010e, "u", 50, true},
};

static struct sprof_pmus pmus;
static sprof_event_requests requests;
static struct sprof_error error;

static bool parse(enum cpu_model cpu, const char *list)
{
    sprof_pmus_clear(&pmus);
    ck_assert(sprof_pmus_read(&pmus, model_of((struct machine){.cpu = cpu})));
    requests.count = 0;
    return sprof_parse_events(&pmus, list, &requests, &error);
}

static const struct perf_event_attr *parsed(enum cpu_model cpu, const char *text)
{
    ck_assert_msg(parse(cpu, text), "%s", error.message);
    ck_assert_uint_eq(requests.count, 1);
    return &requests.items[0].attr;
}

START_TEST(events_parse)
{
    const struct perf_event_attr *attr = parsed(SKYLAKE, valid[_i].text);
    ck_assert_str_eq(requests.items[0].name, valid[_i].text);
    ck_assert_uint_eq(attr->type, valid[_i].type);
    ck_assert_uint_eq(attr->config, valid[_i].config);
    ck_assert_uint_eq(attr->exclude_user, !strchr(valid[_i].modes, 'u'));
    ck_assert_uint_eq(attr->exclude_kernel, !strchr(valid[_i].modes, 'k'));
    ck_assert_uint_eq(attr->sample_period, valid[_i].rate);
    ck_assert_uint_eq(attr->freq, valid[_i].is_frequency);
}

static const char *const invalid[][2] = {
    {"", "empty"},
    {"cycles,,faults", "empty"},
    {"cycels", "unknown event \"cycels\""},
    {"cache_mises", "Did you mean cache-misses?"},
    {"mem-lods", "Did you mean mem-loads?"},
    {"qwertyuiop", "sprof list"},
    {"cpu/event=0x100/", "does not fit"},
    {"cpu/event=-1/", "needs a number"},
    {"cpu/evnt=1/", "unknown term \"evnt\""},
    {"{cycles,instructions}:S", "cannot use :S"},
    {"{cycles,instructions}:uS", "cannot use :S"},
    {"{cycles:S,instructions}", "cannot use :S"},
    {"cpu/event=1/S", "cannot use :S"},
    {"skl::MEM_LOAD_RETIRED.L3_MISS:S", "cannot use :S"},
    {"{cycles,instructions}:z", "unknown modifier \"z\""},
    {"{cycles,instructions}u", "must follow a group"},
    {"{cycles,instructions", "closing brace"},
    {"{cycles,{faults}}", "another group"},
    {"{}", "empty"},
    {"{cycles,}", "empty"},
    {"{cycles/name=a/,faults/name=a/}", "given twice"},
    {"cycles:z", "unknown modifier \"z\""},
    {"r11:D", "unknown modifier \"D\""},
    {"mem-loads:uI", "unknown modifier \"uI\""},
    {"cycles/name=''/", "is empty"},
    {"cycles/period=5", "closing slash"},
    {"uretprobe:./server:parse", "sprof has no uretprobes"},
    {"wall-clock", "record --wall adds it"},
    {"kprobe:vfs_read", "sprof has no kprobes"},
    {"cycles/period=0/", "above 0"},
    {"cycles/freq/", "above 0"},
    {"cycles/speed=5/", "unknown term \"speed\""},
    {"cycles/period=5,freq=5/", "more than one"},
    {"cycles/period=5/z", "unknown modifier"},
    {"cycles, CYCLES", "given twice"},
};

START_TEST(mistakes_are_named)
{
    ck_assert(!parse(SKYLAKE, invalid[_i][0]));
    assert_contains(error.message, invalid[_i][1]);
}

START_TEST(fields_go_where_sysfs_says)
{
    ck_assert_uint_eq(parsed(ZEN_4, "cpu/event=0x1c2,umask=3/")->config, 0x1000003c2);
    ck_assert_uint_eq(parsed(SKYLAKE, "cpu/mem-loads,ldlat=30,name=slow/")->config1, 30);
    ck_assert_str_eq(requests.items[0].name, "slow");
    ck_assert_uint_eq(parsed(NEOVERSE, "L1D_CACHE_REFILL")->type, ARM_TYPE);
}

START_TEST(a_name_in_quotes_may_hold_separators)
{
    ck_assert_uint_eq(parsed(SKYLAKE, "cycles/name='a,b c/d',period=9/")->sample_period, 9);
    ck_assert_str_eq(requests.items[0].name, "a,b c/d");
}

START_TEST(the_pmu_that_is_not_named_cpu_is_named)
{
    ck_assert(!parse(NEOVERSE, "cpu/event=0x11/"));
    assert_contains(error.message, pmus.cores.items[0].name);
}

START_TEST(precision_has_three_spellings)
{
    ck_assert_uint_eq(parsed(SKYLAKE, "cycles:upp")->precise_ip, 2);
    ck_assert_uint_eq(parsed(SKYLAKE, "cpu/mem-loads/P")->precise_ip, 3);
    ck_assert_uint_eq(parsed(SKYLAKE, "skl::MEM_LOAD_RETIRED.L3_MISS:precise=1")->precise_ip, 1);
}

START_TEST(another_cpus_table_is_refused)
{
    unsetenv("LIBPFM_ENCODE_INACTIVE");
    ck_assert(!parse(SKYLAKE, "netburst::instr_retired"));
    assert_contains(error.message, "which this CPU is not");
}

void add_tests(TCase *tests)
{
    /* libpfm4 reads it at its first use, which is in each test's own process. */
    setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
    tcase_add_test(tests, fields_go_where_sysfs_says);
    tcase_add_test(tests, a_name_in_quotes_may_hold_separators);
    tcase_add_test(tests, the_pmu_that_is_not_named_cpu_is_named);
    tcase_add_test(tests, precision_has_three_spellings);
    tcase_add_test(tests, another_cpus_table_is_refused);
    tcase_add_loop_test(tests, events_parse, 0, SPROF_COUNT_OF(valid));
    tcase_add_loop_test(tests, mistakes_are_named, 0, SPROF_COUNT_OF(invalid));
}
