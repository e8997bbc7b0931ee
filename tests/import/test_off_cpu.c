/* Time off the CPU, from perf and from simpleperf, becomes the event wall-clock. */
#include <string.h>

#include "import/imported.h"

enum {
    CODE = 0x400000
};

static void add_event(const char *name, uint32_t type, uint64_t config, uint64_t more_fields)
{
    perf_add_event(&made, name,
                   (struct perf_event_attr){.type = type,
                                            .config = config,
                                            .sample_period = 1,
                                            .sample_id_all = 1,
                                            .sample_type = PERF_FILE_FIELDS | more_fields});
}

static void start_with_clock(void)
{
    add_event("cpu-clock", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 0);
}

static void map_code(void)
{
    perf_add_mapping(&made, (struct perf_mapping){"/none/app", CODE, .length = 0x1000});
}

static void sample_at(uint64_t time_ns, uint32_t event, uint64_t offset, uint64_t period)
{
    made.time_ns = time_ns;
    perf_add_sample(&made, (struct perf_sample){CODE + offset, period, .event = event});
}

static void switch_at(uint64_t time_ns, uint16_t misc)
{
    made.time_ns = time_ns;
    perf_add_record(&made, PERF_RECORD_SWITCH, misc, "", 0);
}

static const struct transcript *import_with_wall_clock(uint32_t event)
{
    const struct transcript *read = import_made();
    ck_assert_uint_eq(read->run.event_count, event + 1);
    ck_assert_str_eq(read->run.events[event].name, "wall-clock");
    ck_assert_int_eq(sprof_event_unit(&read->run.events[event]), SPROF_UNIT_WALL_NS);
    return read;
}

static void assert_sample(const struct transcript *read, const char *start, int state,
                          const char *stack)
{
    const char *line = strstr(read->samples, start);
    ck_assert_msg(line, "no \"%s\" in %s", start, read->samples);
    char end[64];
    snprintf(end, sizeof(end), "0=%d | %s ", state, stack);
    line = keep(strndup(line, strcspn(line, "\n")));
    assert_contains(line, end);
}

START_TEST(a_wait_lasts_from_its_switch_until_the_thread_is_back)
{
    start_with_clock();
    add_event("sched:sched_switch", PERF_TYPE_TRACEPOINT, 300, 0);
    made.attrs[0].context_switch = 1;
    map_code();
    sample_at(1000, 0, 0x10, 250);
    sample_at(2000, 1, 0x20, 1);
    switch_at(2001, PERF_RECORD_MISC_SWITCH_OUT);
    switch_at(5000, 0);
    sample_at(6000, 1, 0x30, 1);
    switch_at(6001, PERF_RECORD_MISC_SWITCH_OUT | PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
    switch_at(6400, 0);
    sample_at(7000, 1, 0x40, 1);
    made.pid = PERF_FILE_PID + 1;
    sample_at(9000, 0, 0x10, 250);
    const struct transcript *read = import_with_wall_clock(2);
    assert_sample(read, "1000 event=2 weight=250 ", SPROF_STATE_RUNNING, "app+10");
    assert_sample(read, "5000 event=2 weight=3000 ", SPROF_STATE_OTHER, "app+20");
    assert_sample(read, "6400 event=2 weight=400 ", SPROF_STATE_RUNNABLE, "app+30");
    assert_sample(read, "9000 event=2 weight=2000 ", SPROF_STATE_OTHER, "app+40");
    ck_assert_uint_eq(read->sample_count, 5 + 5);
}

START_TEST(switches_alone_say_nothing_of_waits_unless_simpleperf_traced_them)
{
    static const char facts[] = "trace_offcpu\0true";
    for (int traced = 0; traced < 2; traced++) {
        start_with_clock();
        add_event("sched:sched_switch", PERF_TYPE_TRACEPOINT, 300, 0);
        if (traced)
            sprof_buffer_bytes(&made.features[SPROF_FEATURE_SIMPLEPERF_META_INFO], facts,
                               sizeof(facts));
        map_code();
        sample_at(2000, 1, 0x20, 1);
        sample_at(9000, 0, 0x10, 250);
        if (traced)
            assert_sample(import_with_wall_clock(2), "9000 event=2 weight=7000 ", SPROF_STATE_OTHER,
                          "app+20");
        else
            ck_assert_uint_eq(import_made()->run.event_count, 2);
    }
}

/* perf gives its sums a time that is far in the future. */
START_TEST(the_sums_of_perf_come_at_the_end)
{
    bool is_raw = _i;
    start_with_clock();
    add_event("offcpu-time", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_BPF_OUTPUT,
              is_raw ? PERF_SAMPLE_RAW : PERF_SAMPLE_CALLCHAIN);
    map_code();
    sample_at(1000, 0, 0x10, 250);
    sample_at(3000, 0, 0x10, 250);
    made.time_ns = ~UINT64_C(0) << 32;
    const uint64_t words[] = {(uint64_t)PERF_FILE_PID << 32 | (PERF_FILE_PID + 1),
                              1500,
                              3,
                              (uint64_t)PERF_CONTEXT_USER,
                              CODE + 0x20,
                              CODE + 0x50,
                              0};
    struct perf_sample sum = {CODE + 0x20, 1500, 1, .callchain = &words[3], .callchain_count = 3};
    if (is_raw)
        sum = (struct perf_sample){.period = 1, .event = 1, .raw = words, .raw_words = 7};
    perf_add_sample(&made, sum);
    const struct transcript *read = import_with_wall_clock(1);
    assert_sample(read, "3000 event=1 weight=1500 ", SPROF_STATE_OTHER, "app+20 app+50r");
    assert_contains(read->samples, is_raw ? " 7/8 " : " 7/7 ");
    ck_assert_uint_eq(read->run.tallies[SPROF_RUN_END_NS].value, 3000);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_wait_lasts_from_its_switch_until_the_thread_is_back);
    tcase_add_test(tests, switches_alone_say_nothing_of_waits_unless_simpleperf_traced_them);
    tcase_add_loop_test(tests, the_sums_of_perf_come_at_the_end, 0, 2);
}
