#include "collect/collector.h"
#include "harness/program.h"
#include "harness/random.h"
#include "harness/suite.h"
#include "host/past.h"
#include "store/transcript.h"

static struct sprof_catalog *catalog;
static struct sprof_run run;
static struct sprof_past_host past;
static struct sprof_collector *collector;
static struct sprof_sample last;

static bool remember(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    (void)context, (void)error;
    last = *sample;
    return true;
}

static void start_collector(uint32_t max_callers)
{
    catalog = sprof_catalog_new();
    ck_assert(sprof_run_add_event(&run, &(struct sprof_event){.name = "cycles"}));
    past = sprof_past_host(&run, NULL, false);
    const struct sprof_collector_options options = {.host = &past.host, .max_callers = max_callers};
    collector = sprof_collector_new(&options, catalog, &run, (struct sprof_sink){NULL, remember});
    ck_assert_ptr_nonnull(collector);
}

static void feed(struct sprof_record record)
{
    struct sprof_error error;
    ck_assert(sprof_collector_take(collector, &record, 0, &error));
}

static void map(int32_t pid, uint64_t start, uint64_t length, uint64_t offset, const char *path)
{
    feed((struct sprof_record){PERF_RECORD_MMAP, PERF_RECORD_MISC_USER, pid, pid,
                               .mapping = {start, length, offset, path, .executable = true}});
}

static void spawn(int32_t pid, int32_t tid, int32_t parent)
{
    feed((struct sprof_record){PERF_RECORD_FORK, 0, pid, tid, .parent = {parent, parent}});
}

static const char *stack_of(uint16_t mode, int32_t pid, int32_t tid, struct sprof_raw_sample sample)
{
    feed((struct sprof_record){PERF_RECORD_SAMPLE, mode, pid, tid, .sample = sample});
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    transcribe_stack(out, catalog, last.stack);
    fclose(out);
    text[size - 1] = '\0';
    return keep(text);
}

static const char *leaf(int32_t pid, int32_t tid, uint64_t ip)
{
    char *text = keep(
        strdup(stack_of(PERF_RECORD_MISC_USER, pid, tid, (struct sprof_raw_sample){.ip = ip})));
    return strsep(&text, " ");
}

START_TEST(a_new_mapping_replaces_what_it_overlaps)
{
    enum {
        PAGES = 32,
        PAGE = 0x1000
    };
    start_collector(SPROF_ALL_CALLERS);
    char model[PAGES][32];
    for (int page = 0; page < PAGES; page++)
        snprintf(model[page], sizeof(model[page]), "[unknown]+%x", page * PAGE);
    uint64_t seed = 3;
    for (int round = 0; round < 100; round++) {
        uint64_t first = next_random(&seed) % PAGES;
        uint64_t count = 1 + next_random(&seed) % (PAGES - first);
        uint64_t offset = next_random(&seed) % 4;
        char path[] = {'/', '/', '-', (char)('a' + next_random(&seed) % 3), '\0'};
        map(1, first * PAGE, count * PAGE, offset * PAGE, path);
        for (uint64_t i = 0; i < count; i++)
            snprintf(model[first + i], sizeof(*model), "%s+%x", path + 2,
                     (unsigned)(offset + i) * PAGE);
        for (uint64_t page = 0; page < PAGES; page++)
            ck_assert_str_eq(leaf(1, 1, page * PAGE), model[page]);
    }
}

START_TEST(fork_copies_the_mappings_and_exec_drops_them)
{
    start_collector(SPROF_ALL_CALLERS);
    feed(
        (struct sprof_record){PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, 1, 1, .comm = "shell"});
    map(1, 0x1000, 0x1000, 0, "/none/shell");
    spawn(2, 2, 1);
    map(1, 0x1000, 0x1000, 0, "/none/plugin");
    ck_assert_str_eq(leaf(2, 2, 0x1010), "shell+10");
    ck_assert_str_eq(sprof_catalog_thread(catalog, last.thread)->process_name, "shell");
    ck_assert_str_eq(leaf(1, 1, 0x1010), "plugin+10");

    feed((struct sprof_record){PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, 2, 2, .comm = "tool"});
    ck_assert_str_eq(leaf(2, 2, 0x1010), "[unknown]+1010");
    ck_assert_str_eq(sprof_catalog_thread(catalog, last.thread)->name, "tool");
}

START_TEST(threads_outlive_their_leader_and_a_reused_pid_starts_afresh)
{
    start_collector(SPROF_ALL_CALLERS);
    map(1, 0x1000, 0x1000, 0, "/none/server");
    spawn(1, 2, 1);
    feed((struct sprof_record){PERF_RECORD_EXIT, 0, 1, 1, .parent = {0}});
    for (int32_t tid = 10; tid < 1000; tid++) {
        spawn(1, tid, 1);
        feed((struct sprof_record){PERF_RECORD_EXIT, 0, 1, tid, .parent = {0}});
    }
    ck_assert_str_eq(leaf(1, 2, 0x1010), "server+10");

    feed((struct sprof_record){PERF_RECORD_EXIT, 0, 1, 2, .parent = {0}});
    map(5000, 0x8000, 0x1000, 0, "/none/other");
    spawn(1, 1, 5000);
    ck_assert_str_eq(leaf(1, 1, 0x1010), "[unknown]+1010");
    ck_assert_str_eq(leaf(1, 1, 0x8010), "other+10");
}

static const uint64_t chain[] = {
    PERF_CONTEXT_KERNEL, 0xf004, 0xf100, PERF_CONTEXT_USER, 0x1010, 0x2000, 0x9, 0x1020};

START_TEST(a_chain_ends_at_the_first_address_that_is_no_code)
{
    start_collector(SPROF_ALL_CALLERS);
    map(1, 0x1000, 0x1000, 0, "/none/a");
    struct sprof_raw_sample sample = {.ip = 0xf000, .callchain = chain, .callchain_count = 8};
    for (int epoch = 0; epoch < 2; epoch++) {
        ck_assert_str_eq(stack_of(PERF_RECORD_MISC_KERNEL, 1, 1, sample),
                         "[kernel]+f000 [kernel]+f100r a+10 a+1000r end=11");
        sprof_catalog_reset(catalog);
    }
}

START_TEST(a_sample_inside_exec_has_no_frame_of_the_old_program)
{
    start_collector(SPROF_ALL_CALLERS);
    struct sprof_raw_sample sample = {.ip = 0xf000, .callchain = chain, .callchain_count = 5};
    feed((struct sprof_record){PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, 1, 1, .comm = "new"});
    map(1, 0x8000, 0x1000, 0, "/none/new");
    ck_assert_str_eq(stack_of(PERF_RECORD_MISC_KERNEL, 1, 1, sample),
                     "[kernel]+f000 [kernel]+f100r end=0");
    leaf(1, 1, 0x8000);
    assert_contains(stack_of(PERF_RECORD_MISC_KERNEL, 1, 1, sample), "[unknown]+1010");
}

START_TEST(a_wait_whose_stack_was_missed_keeps_its_place_and_says_why)
{
    start_collector(SPROF_ALL_CALLERS);
    map(1, 0x1000, 0x1000, 0, "/none/a");
    struct sprof_raw_sample sample = {.ip = 0x1010, .stack_is_missed = true};
    ck_assert_str_eq(stack_of(PERF_RECORD_MISC_USER, 1, 1, sample), "a+10 end=15");
}

START_TEST(a_depth_limit_is_no_cut)
{
    start_collector(2);
    map(1, 0x1000, 0x1000, 0, "/none/a");
    struct sprof_raw_sample sample = {.ip = 0xf000, .callchain = chain, .callchain_count = 8};
    ck_assert_str_eq(stack_of(PERF_RECORD_MISC_KERNEL, 1, 1, sample),
                     "[kernel]+f000 [kernel]+f100r a+10 end=1");
}

START_TEST(losses_and_throttles_are_counted)
{
    start_collector(0);
    feed((struct sprof_record){PERF_RECORD_LOST, .lost = 7});
    feed((struct sprof_record){PERF_RECORD_LOST_SAMPLES, .lost = 2});
    feed((struct sprof_record){PERF_RECORD_THROTTLE, .time_ns = 1000, .stream = 1});
    feed((struct sprof_record){PERF_RECORD_THROTTLE, .time_ns = 1500, .stream = 2});
    feed((struct sprof_record){PERF_RECORD_UNTHROTTLE, .time_ns = 4000, .stream = 1});
    ck_assert_uint_eq(run.tallies[SPROF_RUN_LOST].value, 9);
    ck_assert_uint_eq(run.events[0].tallies[SPROF_EVENT_THROTTLES].value, 2);
    ck_assert_uint_eq(run.events[0].tallies[SPROF_EVENT_THROTTLED_NS].value, 3000);
}

START_TEST(a_history_drops_what_never_ran_and_marks_its_gaps)
{
    start_collector(0);
    map(1, 0x1000, 0x1000, 0, "/none/a");
    bool filtered = _i;
    run.events[0].branch_filter = filtered ? PERF_SAMPLE_BRANCH_COND : PERF_SAMPLE_BRANCH_ANY;
    const uint64_t wrong_path = 1 << 24;
    const uint64_t entries[][3] = {{0x1010, 0x1020, 1 | 7 << 4}, {0x1030, 0x1040, wrong_path},
                                   {0x1050, 0x1060, 2},          {0},
                                   {UINT64_MAX, 0x1070, 0},      {0}};
    stack_of(PERF_RECORD_MISC_USER, 1, 1,
             (struct sprof_raw_sample){
                 .ip = 0x1024, .branches = (const void *)entries, .branch_count = 6});
    char text[256];
    FILE *out = fmemopen(text, sizeof(text), "w");
    transcribe_sample(out, catalog, &last);
    fclose(out);
    assert_contains(
        text, filtered ? " a+10>a+20/6/0/7 a+50>a+60/5/0/0 [kernel]+ffffffffffffffff>a+70/4/0/0 |"
                       : " a+10>a+20/2/0/7 a+50>a+60/5/0/0 [kernel]+ffffffffffffffff>a+70/0/0/0 |");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_history_drops_what_never_ran_and_marks_its_gaps, 0, 2);
    tcase_add_test(tests, a_new_mapping_replaces_what_it_overlaps);
    tcase_add_test(tests, fork_copies_the_mappings_and_exec_drops_them);
    tcase_add_test(tests, threads_outlive_their_leader_and_a_reused_pid_starts_afresh);
    tcase_add_test(tests, a_chain_ends_at_the_first_address_that_is_no_code);
    tcase_add_test(tests, a_sample_inside_exec_has_no_frame_of_the_old_program);
    tcase_add_test(tests, a_wait_whose_stack_was_missed_keeps_its_place_and_says_why);
    tcase_add_test(tests, a_depth_limit_is_no_cut);
    tcase_add_test(tests, losses_and_throttles_are_counted);
}
