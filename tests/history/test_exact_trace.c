/* Samples cut from a complete trace must give back what the trace says. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "harness/files.h"
#include "history/history.h"
#include "history/trace.h"
#include "load/load.h"

enum {
    PERIOD = 41,
    HOT_EXECUTIONS = 100
};

static void cut_at_taken_branches(uint64_t period)
{
    cut_trace(
        (struct cut){.event = TAKEN_BRANCHES,
                     .attr = {.type = PERF_TYPE_RAW, .config = 0x20c4, .sample_period = period}});
}

/* Summed over instructions, so that a block with wrong bounds or a missing one counts too. */
static double block_error(const char *unit)
{
    json_t *report = report_json(INPUT(), OPTIONS(.by = "block"));
    assert_contains(notes_in(report), "absolute");
    assert_contains(notes_in(report), unit);
    ck_assert_ptr_null(strstr(notes_in(report), "left out"));
    double *estimates = keep(calloc(BRANCHY_LENGTH, sizeof(*estimates)));
    size_t index;
    json_t *row;
    json_array_foreach(json_object_get(report, "rows"), index, row)
    {
        if (json_is_null(json_object_get(row, "end")))
            continue;
        double executions = number_at(row, "executions");
        uint64_t end = address_at(row, NULL, "end");
        for (uint64_t at = address_at(row, NULL, "address"); at < end; at++)
            estimates[at - BRANCHY_BASE] += executions;
    }
    double error = 0;
    double whole = 0;
    for (uint64_t offset = 0; offset < BRANCHY_LENGTH; offset++) {
        double truth = (double)trace_executions(BRANCHY_BASE + offset);
        if (truth >= HOT_EXECUTIONS)
            ck_assert_msg(estimates[offset] > 0, "no block holds offset 0x%" PRIx64, offset);
        error += truth > 0 ? fabs(estimates[offset] - truth) : 0;
        whole += truth;
    }
    printf("weighted error in %s: %.3f%%\n", unit, 100 * error / whole);
    fflush(stdout);
    return error / whole;
}

START_TEST(executions_from_taken_branches_are_within_one_percent)
{
    cut_at_taken_branches(PERIOD);
    ck_assert_double_lt(block_error("taken branches"), 0.01);
}
END_TEST

/* Only the ranges before the first sample and after the last are not seen exactly once. */
START_TEST(executions_are_exact_when_histories_abut)
{
    cut_at_taken_branches(TRACE_DEPTH - 1);
    ck_assert_double_lt(block_error("taken branches"), 0.001);
}
END_TEST

START_TEST(executions_from_all_branches_are_within_one_percent)
{
    listing instructions = list_instructions(BRANCHY, "-d");
    cut_trace(
        (struct cut){.event = "branches",
                     .attr = {.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS, .sample_period = PERIOD},
                     .untaken_count = &instructions});
    ck_assert_double_lt(block_error("branches, taken or not"), 0.01);
}
END_TEST

START_TEST(a_generic_event_that_counts_only_taken_branches_is_noticed)
{
    cut_trace((struct cut){
        .event = "branches",
        .attr = {.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS, .sample_period = PERIOD}});
    ck_assert_double_lt(block_error("taken branches"), 0.01);
}
END_TEST

static json_t *branch_on(const json_t *report, const char *comment, const char *target)
{
    unsigned line = branchy_line(comment);
    size_t index;
    json_t *row;
    json_array_foreach(json_object_get(report, "rows"), index, row)
    {
        const json_t *from = json_object_get(row, "from");
        const json_t *to = json_object_get(json_object_get(row, "to"), "function");
        if (json_integer_value(json_object_get(from, "line")) == line &&
            strcmp(json_string_value(to), target) == 0)
            return row;
    }
    ck_abort_msg("no branch to %s on the line of \"%s\"", target, comment);
}

/* With this period, each range is in exactly one sample. */
START_TEST(branches_are_counted_both_ways)
{
    cut_at_taken_branches(TRACE_DEPTH - 1);
    json_t *report = report_json(INPUT(), OPTIONS(.by = "branch"));
    json_t *quarter = branch_on(report, "one in four", "search");
    uint64_t address = address_at(quarter, "from", "address");
    ck_assert_double_eq(number_at(quarter, "not_taken"), TRACE_ROUNDS - trace_taken(address));
    ck_assert_double_eq_tol(number_at(quarter, "taken_percent"),
                            100.0 * trace_taken(address) / TRACE_ROUNDS, 1e-6);
    ck_assert_double_eq(number_at(quarter, "mispredicted"), 0);

    json_t *often = branch_on(report, "three to one", "often");
    ck_assert_str_eq(json_string_value(json_object_get(often, "kind")), "indirect call");
    ck_assert_double_eq_tol(number_at(often, "taken_percent"), 75, 1);
    ck_assert_double_eq_tol(number_at(branch_on(report, "three to one", "seldom"), "taken_percent"),
                            25, 1);

    json_t *never = branch_on(report, "/* never", "checking_phase");
    ck_assert_double_eq(number_at(never, "taken"), 0);
    /* The last few rounds come after the last sample. */
    ck_assert_double_eq_tol(number_at(never, "not_taken"), 4 * TRACE_ROUNDS, TRACE_DEPTH);
    ck_assert(json_is_null(json_object_get(never, "mispredicted")));
}
END_TEST

static void assert_listed(const char *theirs, const char *separator, struct sprof_position first,
                          struct sprof_position second, uint64_t count)
{
    char line[80];
    snprintf(line, sizeof(line), "\n%" PRIx64 "%s%" PRIx64 ":%" PRIu64 "\n",
             first.offset + BRANCHY_BASE, separator, second.offset + BRANCHY_BASE, count);
    ck_assert_msg(strstr(theirs, line), "llvm-profgen has no%s", line);
}

START_TEST(ranges_and_branches_equal_those_of_llvm_profgen)
{
    cut_at_taken_branches(PERIOD);
    const char *binary = BRANCHY;
    run_ok(ARGV("llvm-profgen-14", "--skip-symbolization", "--use-offset=0", "--binary", binary,
                "--perfscript=perf.script", "--output=counts"));
    const char *theirs = file_contents("counts", NULL);
    struct sprof_input input = INPUT(.paths = STRINGS("sprof.data"));
    struct sprof_profile profile;
    struct sprof_history history;
    struct sprof_error error;
    ck_assert(sprof_profile_load(&profile, &input, &(struct sprof_profile_needs){.histories = true},
                                 &error));
    struct sprof_code code = sprof_code_empty(&profile);
    ck_assert(sprof_history_build(&history, &code, &error));
    size_t lines = 0;
    for (const char *at = theirs; *at; at++)
        lines += *at == ':';
    ck_assert_uint_gt(history.edges.count, 30);
    ck_assert_uint_eq(history.edges.count + sprof_map_count(&history.ranges), lines);
    for (size_t i = 0; i < history.edges.count; i++) {
        const struct sprof_edge_count *edge = &history.edges.items[i];
        assert_listed(theirs, "->", edge->from, edge->to, edge->taken);
    }
    for (size_t i = 0; i < sprof_map_count(&history.ranges); i++) {
        const struct sprof_range_count *range = sprof_map_at(&history.ranges, i);
        ck_assert_int_eq(range->verdict, SPROF_RANGE_VALID);
        assert_listed(theirs, "-", range->start, range->last, range->count);
    }
    sprof_history_clear(&history);
    sprof_code_clear(&code);
    sprof_profile_clear(&profile);
}
END_TEST

static json_t *step_on(const json_t *path, const char *comment, const char *kind)
{
    unsigned line = branchy_line(comment);
    size_t index;
    json_t *step;
    json_array_foreach(json_object_get(path, "steps"), index, step)
    {
        if (json_integer_value(json_object_get(step, "line")) == line &&
            strcmp(json_string_value(json_object_get(step, "kind")), kind) == 0)
            return step;
    }
    return NULL;
}

START_TEST(paths_show_the_conditional_and_fold_the_loop)
{
    cut_at_taken_branches(PERIOD);
    json_t *blocks = report_json(INPUT(), OPTIONS(.by = "block"));
    cut_trace((struct cut){
        .event = "cache-misses",
        .attr = {.config = PERF_COUNT_HW_CACHE_MISSES, .sample_period = 1},
        .only_at = address_at(row_with(blocks, "function", "target"), NULL, "address")});
    json_t *report = report_json(INPUT(.focus = "^target$"), OPTIONS(.by = "path"));
    double through_seldom = 0;
    double all = 0;
    size_t index;
    json_t *path;
    json_array_foreach(json_object_get(report, "rows"), index, path)
    {
        ck_assert_double_eq(number_at(path, "line"), branchy_line("the hot spot"));
        json_t *loop = step_on(path, "the short loop", "loop");
        ck_assert_ptr_nonnull(loop);
        ck_assert_double_eq(number_at(loop, "min_rounds"), 1);
        ck_assert_double_eq(number_at(loop, "max_rounds"), 3);
        ck_assert(step_on(path, "one in four", "taken") ||
                  step_on(path, "one in four", "not taken"));
        through_seldom += step_on(path, "the rare call", "call") ? number_at(path, "count") : 0;
        all += number_at(path, "count");
    }
    ck_assert_double_eq(all, TRACE_ROUNDS);
    ck_assert_double_eq(through_seldom, TRACE_ROUNDS / 4.0);
    const char *text = report_text(INPUT(), OPTIONS(.by = "path"));
    assert_contains(text, "loop, 1 to 3 rounds");
    assert_contains(text, "if (round % 4 == 0)");
    assert_contains(report_text(INPUT(), OPTIONS(.by = "path", .format = "csv")), "call target");
}
END_TEST

void add_tests(TCase *tests)
{
    if (!take_trace()) {
        fputs("Valgrind's lackey could not trace the workload\n", stderr);
        exit(EXIT_FAILURE);
    }
    tcase_add_test(tests, executions_from_taken_branches_are_within_one_percent);
    tcase_add_test(tests, executions_are_exact_when_histories_abut);
    tcase_add_test(tests, executions_from_all_branches_are_within_one_percent);
    tcase_add_test(tests, a_generic_event_that_counts_only_taken_branches_is_noticed);
    tcase_add_test(tests, branches_are_counted_both_ways);
    tcase_add_test(tests, ranges_and_branches_equal_those_of_llvm_profgen);
    tcase_add_test(tests, paths_show_the_conditional_and_fold_the_loop);
}
