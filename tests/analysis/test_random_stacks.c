/* Holds the views that walk the tree of stacks to sums that are made sample by sample. */
#include "analysis/synthetic.h"

enum {
    SAMPLE_COUNT = 300,
    MAX_DEPTH = 9,
    LETTER_COUNT = 4
};

/* Each is like "a|b|a". */
static char stacks[SAMPLE_COUNT][2 * MAX_DEPTH];

static void record_random_stacks(unsigned seed)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        size_t depth = 1 + (size_t)rand_r(&seed) % MAX_DEPTH;
        for (size_t at = 0; at < depth; at++) {
            stacks[i][2 * at] = (char)('a' + rand_r(&seed) % LETTER_COUNT);
            stacks[i][2 * at + 1] = at + 1 < depth ? '|' : '\0';
        }
        recording->end = i % 2 ? SPROF_STACK_WHOLE : SPROF_STACK_LIMITED;
        recording->thread.tid = (int32_t)(10 + i % 3);
        synthetic_add(recording, stacks[i], 1);
    }
    synthetic_finish(recording);
}

static const char *function_in(const json_t *row)
{
    return json_string_value(json_object_get(row, "function"));
}

static void assert_samples(const json_t *row, double self, double total)
{
    ck_assert_double_eq(number_at(row, "self/cpu-clock/samples"), self);
    ck_assert_double_eq(number_at(row, "total/cpu-clock/samples"), total);
}

START_TEST(functions_have_the_samples_whose_stacks_hold_them)
{
    record_random_stacks((unsigned)_i);
    const json_t *rows = json_object_get(report_json(INPUT(), OPTIONS()), "rows");
    ck_assert_uint_eq(json_array_size(rows), LETTER_COUNT);
    for (size_t at = 0; at < LETTER_COUNT; at++) {
        char letter = *function_in(json_array_get(rows, at));
        double self = 0;
        double total = 0;
        for (size_t i = 0; i < SAMPLE_COUNT; i++) {
            self += stacks[i][strlen(stacks[i]) - 1] == letter;
            total += strchr(stacks[i], letter) != NULL;
        }
        assert_samples(json_array_get(rows, at), self, total);
    }
}

START_TEST(a_tree_has_each_path_once_and_its_top_is_the_heaviest)
{
    record_random_stacks((unsigned)_i);
    const json_t *rows = json_object_get(report_json(INPUT(), OPTIONS(.tree = true)), "rows");
    char path[2 * MAX_DEPTH];
    double all = 0;
    size_t heavy = 0;
    for (size_t at = 0; at < json_array_size(rows); at++) {
        const json_t *row = json_array_get(rows, at);
        size_t end = 2 * (size_t)number_at(row, "depth");
        path[end] = *function_in(row);
        path[end + 1] = '|';
        double self = 0;
        double total = 0;
        for (size_t i = 0; i < SAMPLE_COUNT; i++) {
            bool is_below = strncmp(stacks[i], path, end + 1) == 0;
            self += is_below && stacks[i][end + 1] == '\0';
            total += is_below;
        }
        assert_samples(row, self, total);
        all += self;
        heavy += 100 * total >= SAMPLE_COUNT;
    }
    ck_assert_double_eq(all, SAMPLE_COUNT);

    /* Without a limit the rows are streamed, and with one they are kept and sorted. */
    const json_t *kept = report_json(INPUT(), OPTIONS(.tree = true, .top = json_array_size(rows)));
    ck_assert(json_equal(rows, json_object_get(kept, "rows")));
    const json_t *top =
        json_object_get(report_json(INPUT(), OPTIONS(.tree = true, .top = heavy)), "rows");
    ck_assert_uint_eq(json_array_size(top), heavy);
    for (size_t at = 0; at < heavy; at++)
        ck_assert_double_ge(100 * number_at(json_array_get(top, at), "total/cpu-clock/samples"),
                            SAMPLE_COUNT);
    char hint[64];
    snprintf(hint, sizeof(hint), "\n%zu smaller rows", json_array_size(rows) - heavy);
    assert_contains(report_text(INPUT(), OPTIONS(.tree = true)), hint);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, functions_have_the_samples_whose_stacks_hold_them, 0, 4);
    tcase_add_loop_test(tests, a_tree_has_each_path_once_and_its_top_is_the_heaviest, 0, 4);
}
