/* Made-up kernel records through the real collector, writer and spool. */
#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "e2e/recorded.h"
#include "harness/files.h"
#include "harness/random.h"
#include "harness/suite.h"
#include "record/pipeline.h"
#include "record/pressure.h"
#include "support/clock.h"

#define MUST(call) ck_assert_msg((call), "%s", error.message)

enum {
    DEPTH = 40
};

static struct sprof_record_options options = {.output = "out", .max_callers = SPROF_WHOLE_STACK};
static struct sprof_run run;
static struct sprof_pipeline pipeline;
static struct sprof_error error;
static uint64_t now_ns;
static uint64_t offered;
static uint64_t seed = 1;

static void feed(struct sprof_record record)
{
    record.pid = record.tid = getpid();
    record.time_ns = now_ns;
    record.misc = PERF_RECORD_MISC_USER;
    if (!sprof_collector_take(pipeline.collector, &record, 0, &error))
        ck_abort_msg("%s", error.message);
}

static void map_code(void)
{
    feed((struct sprof_record){PERF_RECORD_MMAP,
                               .mapping = {0x1000, UINT32_MAX, 0, "//anon", .executable = true}});
}

static void open_journal(void)
{
    now_ns = sprof_clock_ns(CLOCK_MONOTONIC);
    sprof_tally_set(&run.tallies[SPROF_RUN_START_NS], now_ns);
    sprof_tally_set(&run.tallies[SPROF_RUN_END_NS], now_ns);
    sprof_tally_set(&run.tallies[SPROF_RUN_WALL_START_NS], sprof_clock_ns(CLOCK_REALTIME));
    ck_assert(sprof_run_add_event(&run, &(struct sprof_event){.name = "cpu-clock"}));
    MUST(sprof_pipeline_open(&pipeline, &options, false, &run, &error));
    map_code();
}

/* Each has a new stack, and the sum of its addresses as its weight. */
static void add_samples(int count, uint64_t interval_ns)
{
    for (int i = 0; i < count; i++, offered++) {
        uint64_t chain[DEPTH];
        uint64_t sum = 0;
        for (int frame = 0; frame < DEPTH; frame++)
            sum += chain[frame] = 0x2000 + next_random(&seed) % UINT32_MAX / 2;
        now_ns += interval_ns;
        feed((struct sprof_record){PERF_RECORD_SAMPLE, .sample = {chain[0], sum, .callchain = chain,
                                                                  .callchain_count = DEPTH}});
    }
    sprof_tally_set(&run.tallies[SPROF_RUN_END_NS], now_ns);
}

static void finish(void)
{
    MUST(sprof_pipeline_commit(&pipeline, SPROF_FINISHED, &error));
    sprof_pipeline_close(&pipeline);
}

static void assert_stacks_are_right(const struct recorded *recorded)
{
    size_t wrong = 0;
    for (size_t i = 0; i < recorded->samples.count; i++) {
        uint64_t sum = 0;
        for (uint32_t id = recorded->samples.items[i].stack; id >= SPROF_FIRST_STACK;) {
            const struct sprof_stack *stack = sprof_catalog_stack(recorded->catalog, id);
            sum += sprof_catalog_location(recorded->catalog, stack->location)->offset;
            id = stack->caller;
        }
        wrong += sum != recorded->samples.items[i].weight;
    }
    ck_assert_uint_eq(wrong, 0);
}

static uint64_t dropped_in(const struct recorded *recorded)
{
    return recorded->run.tallies[SPROF_RUN_DROPPED].value;
}

static const char *trouble(void)
{
    struct sprof_record_progress progress;
    sprof_pipeline_describe(&pipeline, &progress);
    return progress.trouble;
}

START_TEST(a_stalled_pipe_costs_counted_samples_and_leaves_a_valid_file)
{
    ck_assert_int_eq(mkfifo("out", 0600), 0);
    int unread_end = open("out", O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    open_journal();
    while (!trouble())
        add_samples(100, 1000);
    /* Enough for the catalog to be emptied meanwhile. */
    add_samples(3000, 1000);
    MUST(sprof_pipeline_commit(&pipeline, SPROF_FLUSH_DUE, &error));
    ck_assert_uint_ge(run.tallies[SPROF_RUN_DROPPED].value, 3000);

    struct child reader = start_program(ARGV("cp", "out", "copy"), NULL);
    for (; trouble(); usleep(1000))
        MUST(sprof_pipeline_commit(&pipeline, SPROF_FLUSH_DUE, &error));
    add_samples(10, 1000);
    finish();
    close(unread_end);
    ck_assert_int_eq(finish_program(&reader).status, 0);

    const struct recorded *recorded = read_recorded("copy");
    ck_assert_uint_eq(recorded->samples.count + dropped_in(recorded), offered);
    ck_assert_uint_eq(recorded->samples.items[recorded->samples.count - 1].time_ns, now_ns);
    assert_stacks_are_right(recorded);
    ck_assert_uint_eq(recorded->run.note_count, 1);
    assert_contains(recorded->run.notes[0], "stalled");
}
END_TEST

START_TEST(a_cut_file_loses_at_most_a_second_of_a_late_drain)
{
    open_journal();
    add_samples(350, 10 * SPROF_NS_PER_MS);
    finish();
    size_t size;
    const char *bytes = file_contents("out", &size);
    put_file("cut", bytes, size - 1);
    const struct recorded *recorded = read_recorded("cut");
    ck_assert_uint_ge(recorded->samples.count, 250);
    assert_contains(recorded->run.notes[0], "incomplete");
}
END_TEST

/* Check reports each assertion to a file, so there is none while the limit holds. */
static bool record_without_room(void)
{
    bool carried_on = true;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, RLIM_INFINITY});
    for (int troubled_rounds = 0; carried_on && troubled_rounds < 4; usleep(2000)) {
        add_samples(7, 1000);
        carried_on = sprof_pipeline_commit(&pipeline, SPROF_FLUSH_DUE, &error);
        troubled_rounds += trouble() != NULL;
    }
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
    return carried_on;
}

START_TEST(rotation_outlasts_a_full_disk_and_counts_every_sample)
{
    options.rotate_ns = SPROF_NS_PER_S;
    open_journal();
    add_samples(20, 1000);
    MUST(sprof_pipeline_commit(&pipeline, SPROF_ROTATION_DUE, &error));
    glob_t files;
    for (; glob("out.*Z", 0, NULL, &files) != 0 || files.gl_pathc < 2; usleep(1000))
        globfree(&files);
    globfree(&files);
    MUST(record_without_room());
    for (; trouble(); usleep(1000))
        MUST(sprof_pipeline_commit(&pipeline, SPROF_FLUSH_DUE, &error));
    add_samples(10, 1000);
    finish();

    ck_assert_int_eq(glob("out*", 0, NULL, &files), 0);
    uint64_t samples = 0;
    uint64_t dropped = 0;
    for (size_t i = 0; i < files.gl_pathc; i++) {
        const struct recorded *recorded = read_recorded(files.gl_pathv[i]);
        assert_stacks_are_right(recorded);
        samples += recorded->samples.count;
        dropped += dropped_in(recorded);
    }
    globfree(&files);
    ck_assert_uint_ge(samples, 30);
    ck_assert_uint_ge(dropped, 21);
    ck_assert_uint_eq(samples + dropped, offered);
}
END_TEST

START_TEST(under_pressure_stacks_are_cut_then_samples_dropped_but_no_mapping)
{
    open_journal();
    struct sprof_collector *collector = pipeline.collector;
    sprof_collector_set_effort(collector, SPROF_EFFORT_SHED);
    add_samples(1, 1000);
    feed((struct sprof_record){PERF_RECORD_MMAP,
                               .mapping = {0x1000, UINT32_MAX, 0, "[old]", .executable = true}});
    sprof_collector_set_effort(collector, SPROF_EFFORT_DROP);
    add_samples(5, 1000);
    map_code();
    sprof_collector_set_effort(collector, SPROF_EFFORT_FULL);
    add_samples(1, 1000);
    finish();

    const struct recorded *recorded = read_recorded("out");
    ck_assert_uint_eq(recorded->samples.count, 2);
    ck_assert_uint_eq(dropped_in(recorded), 5);
    const struct sprof_sample *samples = recorded->samples.items;
    ck_assert_int_eq(sprof_catalog_stack_end(recorded->catalog, samples[0].stack),
                     SPROF_STACK_CUT_SHED);
    ck_assert_uint_eq(sprof_catalog_stack_depth(recorded->catalog, samples[0].stack),
                      SPROF_SHED_CALLERS + 1);
    ck_assert_uint_eq(sprof_catalog_stack_depth(recorded->catalog, samples[1].stack), DEPTH);
    ck_assert_double_eq(module_ms(recorded, "[old]"), 0);
}
END_TEST

START_TEST(only_lasting_overload_saves_work)
{
    static const struct {
        double fill;
        uint64_t waited_ms;
        enum sprof_effort effort;
    } rounds[] = {{1, 0, SPROF_EFFORT_FULL},   {0.2, 0, SPROF_EFFORT_FULL},
                  {1, 50, SPROF_EFFORT_FULL},  {1, 50, SPROF_EFFORT_FULL},
                  {0.6, 0, SPROF_EFFORT_FULL}, {0.9, 0, SPROF_EFFORT_SHED},
                  {1, 0, SPROF_EFFORT_SHED},   {1, 0, SPROF_EFFORT_DROP},
                  {0.1, 0, SPROF_EFFORT_SHED}, {0.3, 300, SPROF_EFFORT_FULL}};
    struct sprof_pressure pressure = {0};
    for (size_t i = 0; i < SPROF_COUNT_OF(rounds); i++) {
        struct sprof_round round = {.fill = rounds[i].fill,
                                    .worked_ns = 10 * SPROF_NS_PER_MS,
                                    .waited_ns = rounds[i].waited_ms * SPROF_NS_PER_MS};
        round.now_ns = now_ns += round.worked_ns + round.waited_ns;
        ck_assert_msg(sprof_pressure_effort(&pressure, round) == rounds[i].effort, "round %zu", i);
    }
}
END_TEST

START_TEST(stacks_are_cut_for_longer_each_time_that_overload_returns)
{
    static const uint64_t holds_ms[] = {15, 30, 60, 120, 240, 240};
    struct sprof_pressure pressure = {0};
    struct sprof_round round = {.now_ns = SPROF_NS_PER_MS, .worked_ns = 1};
    for (size_t i = 0; i < SPROF_COUNT_OF(holds_ms); i++) {
        round.fill = 0.6;
        sprof_pressure_effort(&pressure, round);
        uint64_t ms = 0;
        for (; sprof_pressure_effort(&pressure, round) == SPROF_EFFORT_SHED; ms++) {
            round.fill = 0;
            round.now_ns += SPROF_NS_PER_MS;
        }
        ck_assert_uint_eq(ms, holds_ms[i]);
    }
}
END_TEST

START_TEST(after_a_loss_the_maps_are_read_again)
{
    open_journal();
    struct sprof_record here = {
        PERF_RECORD_SAMPLE, .sample = {.ip = (uintptr_t)open_journal, .period = SPROF_NS_PER_MS}};
    feed(here);
    feed((struct sprof_record){PERF_RECORD_LOST, .lost = 3});
    feed(here);
    finish();
    const struct recorded *recorded = read_recorded("out");
    ck_assert_double_eq(module_ms(recorded, "[unknown]"), 1);
    ck_assert_double_eq(module_ms(recorded, "test_record_journal"), 1);
    ck_assert_uint_eq(recorded->run.tallies[SPROF_RUN_LOST].value, 3);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_stalled_pipe_costs_counted_samples_and_leaves_a_valid_file);
    tcase_add_test(tests, a_cut_file_loses_at_most_a_second_of_a_late_drain);
    tcase_add_test(tests, rotation_outlasts_a_full_disk_and_counts_every_sample);
    tcase_add_test(tests, under_pressure_stacks_are_cut_then_samples_dropped_but_no_mapping);
    tcase_add_test(tests, only_lasting_overload_saves_work);
    tcase_add_test(tests, stacks_are_cut_for_longer_each_time_that_overload_returns);
    tcase_add_test(tests, after_a_loss_the_maps_are_read_again);
}
