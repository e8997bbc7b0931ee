/* What a perf.data file's events, weights, losses and stacks become. */
#include <string.h>

#include "decode/record.h"
#include "import/event_names.h"
#include "import/imported.h"

#define DUMMY ((struct perf_event_attr){.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY})

static void assert_name(struct perf_event_attr attr, const char *expected)
{
    struct sprof_event_name name = sprof_name_of_attr(&attr);
    ck_assert_str_eq(name.text, expected);
}

START_TEST(unnamed_events_are_named_as_perf_would_be_asked)
{
    assert_name((struct perf_event_attr){.exclude_kernel = 1, .precise_ip = 2}, "cycles:upp");
    assert_name((struct perf_event_attr){.config = 7ULL << 32 | 1, .exclude_user = 1},
                "instructions:k");
    assert_name((struct perf_event_attr){PERF_TYPE_SOFTWARE, .config = 2}, "page-faults");
    assert_name((struct perf_event_attr){PERF_TYPE_HW_CACHE, .config = 0x10002}, "LLC-load-misses");
    assert_name((struct perf_event_attr){PERF_TYPE_RAW, .config = 0x1cd}, "r1cd");
    assert_name((struct perf_event_attr){11, .config = 0x20}, "pmu11/config=0x20/");
}

START_TEST(names_come_from_records_too)
{
    for (uint64_t config = 1; config <= 3; config++)
        perf_add_event(&made, NULL, (struct perf_event_attr){PERF_TYPE_RAW, .config = config});
    perf_add_words(&made, SPROF_PERF_EVENT_UPDATE, 0, SPROF_PERF_UPDATE_NAME, PERF_FILE_ID(0), 'a');
    perf_add_words(&made, SPROF_PERF_EVENT_TYPE, 0, 2, 'b');
    perf_add_words(&made, SPROF_SIMPLEPERF_EVENT_ID, 0, 1, 2, 555);
    perf_add_words(&made, SPROF_PERF_EVENT_UPDATE, 0, SPROF_PERF_UPDATE_NAME, 555, 'c');
    const struct sprof_event *events = import_made()->run.events;
    ck_assert_str_eq(events[0].name, "a");
    ck_assert_str_eq(events[1].name, "b");
    ck_assert_str_eq(events[2].name, "c");
}

START_TEST(core_types_share_a_name_and_dummies_have_none)
{
    perf_add_event(&made, "dummy:u", DUMMY);
    perf_add_event(&made, "cpu_core/cycles/P", (struct perf_event_attr){.config = 4ULL << 32});
    perf_add_event(&made, "cpu_atom/cycles/P", (struct perf_event_attr){.config = 8ULL << 32});
    perf_add_event(&made, "cpu_core/slots/", (struct perf_event_attr){.type = PERF_TYPE_RAW});
    perf_add_sample(&made, (struct perf_sample){.event = 2});
    const struct transcript *read = import_made();
    ck_assert_uint_eq(read->run.event_count, 3);
    ck_assert_str_eq(read->run.events[0].name, "cycles:P");
    ck_assert_str_eq(read->run.events[1].name, "cycles:P");
    ck_assert_str_eq(read->run.events[2].name, "cpu_core/slots/");
    ck_assert_uint_eq(read->run.events[1].flags, SPROF_EVENT_IS_CYCLES);
    assert_contains(read->samples, "event=1");
}

START_TEST(an_event_given_twice_gets_two_columns)
{
    perf_add_event(&made, "cycles", (struct perf_event_attr){.config = 4ULL << 32});
    perf_add_event(&made, "cycles", (struct perf_event_attr){.config = 8ULL << 32});
    perf_add_event(&made, "cycles", (struct perf_event_attr){.config = 4ULL << 32});
    const struct sprof_event *events = import_made()->run.events;
    ck_assert_str_eq(events[0].name, "cycles");
    ck_assert_str_eq(events[1].name, "cycles");
    ck_assert_str_eq(events[2].name, "cycles#2");
}

START_TEST(an_event_without_times_leaves_the_duration_unknown)
{
    const uint64_t untimed = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP;
    perf_add_event(&made, "cycles", (struct perf_event_attr){.sample_type = untimed});
    perf_add_event(
        &made, "instructions",
        (struct perf_event_attr){.config = 1, .sample_type = untimed | PERF_SAMPLE_TIME});
    made.time_ns = 5000;
    perf_add_sample(&made, (struct perf_sample){.event = 0});
    perf_add_sample(&made, (struct perf_sample){.event = 1});
    const struct transcript *read = import_made();
    assert_contains(read->samples, "event=1");
    ck_assert(!read->run.tallies[SPROF_RUN_END_NS].known);
}

START_TEST(a_clock_without_periods_weighs_its_interval)
{
    perf_add_event(&made, NULL,
                   (struct perf_event_attr){PERF_TYPE_SOFTWARE, .sample_freq = 250, .freq = 1,
                                            .exclude_kernel = 1,
                                            .sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TIME});
    const uint64_t clock_data[] = {1, 5000, 100};
    sprof_buffer_bytes(&made.features[SPROF_FEATURE_CLOCK_DATA], clock_data, sizeof(clock_data));
    made.time_ns = 130;
    perf_add_sample(&made, (struct perf_sample){0});
    const struct transcript *read = import_made();
    assert_contains(read->samples, "weight=4000000 ");
    ck_assert_uint_eq(read->run.events[0].flags, SPROF_EVENT_IS_CLOCK | SPROF_EVENT_NO_KERNEL);
    ck_assert_uint_eq(read->run.tallies[SPROF_RUN_WALL_START_NS].value, 5030);
}

START_TEST(group_members_weigh_what_they_counted_since_the_last_sample)
{
    struct perf_event_attr attr = {.sample_type = PERF_SAMPLE_READ,
                                   .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID |
                                                  PERF_FORMAT_TOTAL_TIME_ENABLED |
                                                  SPROF_FORMAT_LOST};
    perf_add_event(&made, "leader", attr);
    perf_add_event(&made, "member", attr);
    static const uint64_t counts[][2] = {{100, 7}, {250, 7}, {300, 19}};
    for (size_t i = 0; i < SPROF_COUNT_OF(counts); i++) {
        made.time_ns++;
        perf_add_sample(
            &made, (struct perf_sample){.readings = WORDS(2, 999, counts[i][0], PERF_FILE_ID(0), 0,
                                                          counts[i][1], PERF_FILE_ID(1), 0)});
    }
    const struct transcript *read = import_made();
    ck_assert_uint_eq(read->sample_count, 5);
    static const char *const expected[] = {"1 event=0 weight=100 ", "1 event=1 weight=7 ",
                                           "2 event=0 weight=150 ", "3 event=0 weight=50 ",
                                           "3 event=1 weight=12 "};
    for (size_t i = 0; i < SPROF_COUNT_OF(expected); i++)
        assert_contains(read->samples, expected[i]);
}

START_TEST(each_loss_counts_once)
{
    perf_add_event(&made, NULL, (struct perf_event_attr){.read_format = SPROF_FORMAT_LOST});
    made.time_ns = 10;
    perf_add_words(&made, PERF_RECORD_LOST, 0, PERF_FILE_ID(0), 40);
    perf_add_words(&made, PERF_RECORD_LOST_SAMPLES, 0, 3); /* in the hardware */
    perf_add_words(&made, PERF_RECORD_THROTTLE, 0, 10, PERF_FILE_ID(0), 1);
    made.time_ns = 0;
    perf_add_words(&made, PERF_RECORD_LOST_SAMPLES, 0, 45); /* the 40, and 5 that no record told */
    perf_add_words(&made, PERF_RECORD_LOST_SAMPLES, SPROF_PERF_MISC_LOST_BY_FILTER, 1000);
    const struct transcript *read = import_made();
    const struct sprof_run *run = &read->run;
    ck_assert_uint_eq(run->tallies[SPROF_RUN_LOST].value, 45);
    ck_assert_uint_eq(run->tallies[SPROF_RUN_DROPPED].value, 3);
    assert_contains(read->run_text, "discarded 3 samples");
    ck_assert_uint_eq(run->events[0].tallies[SPROF_EVENT_THROTTLES].value, 1);
}

START_TEST(samples_that_cannot_be_used_are_counted)
{
    perf_add_event(&made, NULL, (struct perf_event_attr){0});
    perf_add_event(&made, NULL, (struct perf_event_attr){.sample_type = PERF_SAMPLE_CALLCHAIN});
    made.attrs[2] = made.attrs[0];
    perf_add_sample(&made, (struct perf_sample){.event = 2});
    perf_add_sample(&made, (struct perf_sample){.event = 1, .readings = WORDS(UINT64_MAX)});
    const struct transcript *read = import_made();
    ck_assert_uint_eq(read->sample_count, 0);
    ck_assert_uint_eq(read->run.tallies[SPROF_RUN_DROPPED].value, 2);
    assert_contains(read->run_text, "1 damaged records");
    assert_contains(read->run_text, "1 samples are of no event");
}

static void start_branch_event(uint64_t filter)
{
    perf_add_event(
        &made, NULL,
        (struct perf_event_attr){.sample_type = PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK,
                                 .branch_sample_type = filter});
    perf_add_mapping(&made, (struct perf_mapping){.path = "/no/app", 0x1000, 0x1000});
}

START_TEST(chains_and_histories_of_a_32_bit_kernel_find_their_modules)
{
    start_branch_event(PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_HW_INDEX);
    perf_add_mapping(&made, (struct perf_mapping){"[kernel.kallsyms]_stext", 0, 0xf0000000,
                                                  0xc0000000, .in_kernel = true});
    perf_add_mapping(
        &made, (struct perf_mapping){"/lib/snd-pcm.ko.xz", 0xf0000000, 0x1000, .in_kernel = true});
    const struct perf_branch_entry entry = {.from = 0x1030, .to = 0xc0000010};
    perf_add_sample(
        &made, (struct perf_sample){.ip = 0xf0000010,
                                    .misc = PERF_RECORD_MISC_KERNEL,
                                    .callchain = WORDS(PERF_CONTEXT_KERNEL, 0xf0000010, 0xc0000020,
                                                       PERF_CONTEXT_USER, 0x1030, 0x1040),
                                    .branches = &entry,
                                    .branch_count = 1});
    assert_contains(import_made()->samples,
                    "app+30>[kernel]+c0000010/0/0/0 | "
                    "[snd_pcm]+f0000010 [kernel]+c0000020r app+30 app+40r end=2\n");
}

START_TEST(a_bpf_program_is_a_module)
{
    perf_add_event(&made, NULL, (struct perf_event_attr){0});
    perf_add_words(&made, PERF_RECORD_KSYMBOL, 0, 0xffffffffc0000000, 0x100, 'b');
    for (uint64_t ip = 0xffffffffc00000ff; ip <= 0xffffffffc0000100; ip++)
        perf_add_sample(&made, (struct perf_sample){.ip = ip, .misc = PERF_RECORD_MISC_KERNEL});
    ck_assert_str_eq(stacks_of(import_made()),
                     "b+ffffffffc00000ff end=2\n[kernel]+ffffffffc0000100 end=2\n");
}

START_TEST(simpleperf_sections_give_names_and_first_mappings)
{
    perf_add_event(&made, NULL, (struct perf_event_attr){.type = PERF_TYPE_RAW});
    static const char facts[] = "event_type_info\0raw-l2,4,0\0simpleperf_version\0"
                                "1.2";
    sprof_buffer_bytes(&made.features[SPROF_FEATURE_SIMPLEPERF_META_INFO], facts, sizeof(facts));
    perf_add_mapping(&made, (struct perf_mapping){.path = "/no/app", 0x1000, 0x1000});
    made.features[SPROF_FEATURE_SIMPLEPERF_INIT_MAP] = made.data;
    made.data = (struct sprof_buffer){0};
    perf_add_sample(&made, (struct perf_sample){.ip = 0x1010});
    const struct transcript *read = import_made();
    ck_assert_str_eq(stacks_of(read), "app+10 end=2\n");
    ck_assert_str_eq(read->run.events[0].name, "raw-l2");
    assert_contains(read->run_text, "recorder=simpleperf 1.2");
}

START_TEST(a_hardware_call_stack_gives_the_callers)
{
    start_branch_event(PERF_SAMPLE_BRANCH_CALL_STACK | PERF_SAMPLE_BRANCH_USER);
    const struct perf_branch_entry calls[] = {{.from = 0x1200, .to = 0x1300},
                                              {.from = 0x1100, .to = 0x11f0}};
    perf_add_sample(&made,
                    (struct perf_sample){.ip = 0x1310, .branches = calls, .branch_count = 2});
    assert_contains(import_made()->samples, "7/7 | app+310 app+200 app+100 end=2\n");
}

START_TEST(a_chain_without_markers_is_of_the_sampled_mode)
{
    start_branch_event(PERF_SAMPLE_BRANCH_ANY);
    perf_add_sample(&made, (struct perf_sample){.ip = 0x1310, .callchain = WORDS(0x1310, 0x1205)});
    ck_assert_str_eq(stacks_of(import_made()), "app+310 app+205r end=2\n");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, unnamed_events_are_named_as_perf_would_be_asked);
    tcase_add_test(tests, names_come_from_records_too);
    tcase_add_test(tests, core_types_share_a_name_and_dummies_have_none);
    tcase_add_test(tests, an_event_given_twice_gets_two_columns);
    tcase_add_test(tests, an_event_without_times_leaves_the_duration_unknown);
    tcase_add_test(tests, a_clock_without_periods_weighs_its_interval);
    tcase_add_test(tests, group_members_weigh_what_they_counted_since_the_last_sample);
    tcase_add_test(tests, each_loss_counts_once);
    tcase_add_test(tests, samples_that_cannot_be_used_are_counted);
    tcase_add_test(tests, chains_and_histories_of_a_32_bit_kernel_find_their_modules);
    tcase_add_test(tests, a_bpf_program_is_a_module);
    tcase_add_test(tests, simpleperf_sections_give_names_and_first_mappings);
    tcase_add_test(tests, a_hardware_call_stack_gives_the_callers);
    tcase_add_test(tests, a_chain_without_markers_is_of_the_sampled_mode);
}
