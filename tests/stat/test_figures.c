/* The figures of sprof stat, from made-up counts. */
#include <linux/perf_event.h>
#include <string.h>

#include "harness/program.h"
#include "harness/suite.h"
#include "sprof/stat.h"

#define SECOND UINT64_C(1000000000)

static struct sprof_event cycles = {.name = "cycles",
                                    .meaning = "",
                                    .config = PERF_COUNT_HW_CPU_CYCLES,
                                    .flags = SPROF_EVENT_IS_CYCLES};
static struct sprof_event instructions = {
    .name = "instructions", .meaning = "", .config = PERF_COUNT_HW_INSTRUCTIONS};
static const struct sprof_ratio per_cycle = {"per cycle", false};
static struct sprof_counts counts;
static struct sprof_error error;

/* A second at 3 GHz, of which the two events had a counter for `running_ns`. */
static void set_counts(uint64_t running_ns, uint64_t instruction_count, bool is_grouped)
{
    counts = (struct sprof_counts){
        .elapsed_ns = SECOND,
        .cpu_ns = SECOND,
        .count = 2,
        .items = {{&cycles, {true, 3 * running_ns}, SECOND, running_ns, NULL, 0, false},
                  {&instructions,
                   {true, instruction_count},
                   SECOND,
                   running_ns,
                   &per_cycle,
                   0,
                   is_grouped}}};
}

static struct sprof_stat *start(const char *format)
{
    struct sprof_stat *stat =
        sprof_stat_new(&(struct sprof_stat_options){format, "out", false}, &error);
    ck_assert_ptr_nonnull(stat);
    return stat;
}

static void add_run(struct sprof_stat *stat)
{
    ck_assert(sprof_stat_add_run(stat, &(struct sprof_run){0}, &counts, &error));
}

static void ignore(const char *note)
{
    (void)note;
}

static const char *finish(struct sprof_stat *stat)
{
    ck_assert(sprof_stat_finish(stat, ignore, &error));
    return run_ok(ARGV("cat", "out")).out;
}

static const char *print_one_run(const char *format)
{
    struct sprof_stat *stat = start(format);
    add_run(stat);
    return finish(stat);
}

START_TEST(multiplexed_counts_are_scaled_and_marked)
{
    set_counts(SECOND / 4, 3 * SECOND / 2, true);
    const char *text = print_one_run("text");
    assert_contains(text, "3,000,000,000  cycles              3.00 GHz  (scaled from 25% of");
    assert_contains(text, "6,000,000,000  instructions        2.00 per cycle  (scaled");
    assert_contains(print_one_run("csv"),
                    "\ninstructions,6000000000,,,,all,0.2500,2.0000,per cycle\n");
    assert_contains(print_one_run("json"), "\"ipc\": 2.0, \"ghz\": 3.0");
}

START_TEST(events_that_took_turns_have_no_ratio)
{
    set_counts(SECOND / 2, SECOND, false);
    const char *json = print_one_run("json");
    assert_contains(json, "\"ipc\": null");
    assert_contains(json, "instructions has no ratio");
    set_counts(SECOND, 3 * SECOND, false);
    assert_contains(print_one_run("json"), "\"ipc\": 1.0");
}

START_TEST(an_event_without_a_counter_is_unknown)
{
    set_counts(0, 0, true);
    const char *json = print_one_run("json");
    assert_contains(json, "\"name\": \"cycles\", \"count\": null");
    assert_contains(json, "cycles never got a counter");
}

START_TEST(user_cycles_are_divided_by_user_time)
{
    cycles.flags |= SPROF_EVENT_NO_KERNEL;
    set_counts(SECOND, SECOND, true);
    assert_contains(print_one_run("json"), "\"ghz\": null");
    sprof_tally_set(&counts.kernel_ns, SECOND / 4);
    assert_contains(print_one_run("json"), "\"ghz\": 4.0");
}

/* The standard error is 1000 / sqrt(3), and Student's t for two degrees of freedom is 4.303. */
START_TEST(runs_give_student_s_interval)
{
    struct sprof_stat *stat = start("csv");
    for (uint64_t count = 9000; count <= 11000; count += 1000) {
        set_counts(SECOND, count, true);
        add_run(stat);
    }
    assert_contains(finish(stat), "\ninstructions,10000,7516,12484,");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, multiplexed_counts_are_scaled_and_marked);
    tcase_add_test(tests, events_that_took_turns_have_no_ratio);
    tcase_add_test(tests, an_event_without_a_counter_is_unknown);
    tcase_add_test(tests, user_cycles_are_divided_by_user_time);
    tcase_add_test(tests, runs_give_student_s_interval);
}
