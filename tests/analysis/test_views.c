#include "analysis/synthetic.h"
#include "harness/random.h"

static const char *brief(struct sprof_report_options options, const char *field)
{
    return rows_in_brief(report_json(INPUT(), options), field);
}

static void record_recursion(void)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "main|walk|walk|walk|leaf", 5);
    synthetic_add(recording, "main|walk|walk", 3);
    synthetic_add(recording, "main|other|leaf", 2);
    synthetic_add(recording, "main|other|libc.so!copy", 1);
    synthetic_finish(recording);
}

START_TEST(total_counts_recursion_once)
{
    record_recursion();
    ck_assert_str_eq(brief(OPTIONS(), "function"),
                     "leaf 7/7, walk 3/8, copy 1/1, main 0/11, other 0/3");
    ck_assert_str_eq(brief(OPTIONS(.order = "TOTAL", .top = 2), "function"), "main 0/11, walk 3/8");
    ck_assert_str_eq(brief(OPTIONS(.by = "Module"), "module"), "app 10/11, libc.so 1/1");
}

START_TEST(tree_lists_each_call_before_its_callees)
{
    record_recursion();
    ck_assert_str_eq(brief(OPTIONS(.tree = true), "function"),
                     "main 0/11, walk 0/8, walk 3/8, walk 0/5, leaf 5/5, "
                     "other 0/3, leaf 2/2, copy 1/1");
    ck_assert_str_eq(brief(OPTIONS(.tree = true, .top = 6), "depth"),
                     "0 0/11, 1 0/8, 2 3/8, 3 0/5, 4 5/5, 1 0/3");
}

START_TEST(callers_and_callees_count_each_call_once)
{
    record_recursion();
    ck_assert_str_eq(brief(OPTIONS(.callers = "leaf"), "function"), "walk 5/5, other 2/2");
    ck_assert_str_eq(brief(OPTIONS(.callers = "WALK"), "function"), "walk 3/8, main 0/8");
    ck_assert_str_eq(brief(OPTIONS(.callees = "walk"), "function"), "walk 3/8, leaf 5/5");
    ck_assert_str_eq(brief(OPTIONS(.callers = "main"), "function"), "");
}

START_TEST(a_function_is_found_without_its_parameters)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "a|ns::find(int)", 3);
    synthetic_add(recording, "b|ns::find(char)", 2);
    synthetic_add(recording, "c|ns::Find(char)", 1);
    synthetic_add(recording, "d|ns::finder()", 1);
    synthetic_finish(recording);
    ck_assert_str_eq(brief(OPTIONS(.callers = "ns::find"), "function"), "a 3/3, b 2/2");
    ck_assert_str_eq(brief(OPTIONS(.callers = "ns::find(char)"), "function"), "b 2/2");
}

START_TEST(unknown_names_get_candidates)
{
    record_recursion();
    assert_contains(report_error(INPUT(), OPTIONS(.callers = "othr")), "nearest: other");
    assert_contains(report_error(INPUT(.event = "cycles"), OPTIONS()), "choose from cpu-clock");
    assert_contains(report_error(INPUT(), OPTIONS(.by = "colour")), "function, line");
}

START_TEST(shares_follow_weights)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    recording->next.weight = 10;
    synthetic_add(recording, "often", 3);
    recording->next.weight = 70;
    synthetic_add(recording, "heavy", 1);
    synthetic_finish(recording);
    json_t *report = report_json(INPUT(), OPTIONS());
    ck_assert_str_eq(rows_in_brief(report, "function"), "heavy 1/1, often 3/3");
    json_t *often = row_with(report, "function", "often");
    ck_assert_double_eq(number_at(often, "self/cpu-clock/count"), 30);
    ck_assert_double_eq(number_at(often, "total/cpu-clock/percent"), 30);
}

START_TEST(events_of_one_name_are_one_column)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "compute", 4);
    synthetic_event(recording, "instructions", SPROF_EVENT_COUNT_ONLY);
    synthetic_event(recording, "misses", 0);
    synthetic_add(recording, "chase", 1);
    synthetic_event(recording, "misses", 0);
    synthetic_add(recording, "chase", 2);
    synthetic_event(recording, "idle", 0);
    synthetic_finish(recording);
    json_t *report = report_json(INPUT(.event = "MISSES"), OPTIONS());
    ck_assert_uint_eq(json_array_size(json_object_get(report, "events")), 3);
    ck_assert_str_eq(rows_in_brief(report, "function"), "chase 0/0, compute 4/4");
    json_t *self = json_object_get(row_with(report, "function", "chase"), "self");
    ck_assert_double_eq(number_at(self, "misses/samples"), 3);
    ck_assert(json_is_null(json_object_get(json_object_get(self, "idle"), "percent")));
}

START_TEST(threads_processes_and_cpus_have_rows)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "work", 4);
    recording->thread = (struct sprof_thread){10, 11, "worker", "app"};
    recording->next.cpu = 3;
    synthetic_add(recording, "work", 2);
    recording->thread = (struct sprof_thread){20, 20, "", "child"};
    recording->next.cpu = SPROF_UNKNOWN_CPU;
    synthetic_add(recording, "work", 1);
    synthetic_finish(recording);
    ck_assert_str_eq(brief(OPTIONS(.by = "thread"), "thread"), "app 4/4, worker 2/2, null 1/1");
    ck_assert_str_eq(brief(OPTIONS(.by = "thread"), "tid"), "10 4/4, 11 2/2, 20 1/1");
    ck_assert_str_eq(brief(OPTIONS(.by = "process"), "process"), "app 6/6, child 1/1");
    ck_assert_str_eq(brief(OPTIONS(.by = "cpu"), "cpu"), "0 4/4, 3 2/2, null 1/1");
    ck_assert_str_eq(brief(OPTIONS(.by = "instruction"), "address"), "0x110 7/7");
    ck_assert_str_eq(brief(OPTIONS(.by = "line"), "line"), "null 7/7");
    ck_assert_str_eq(brief(OPTIONS(.by = "file"), "file"), "null 7/7");
}

START_TEST(builds_of_one_path_merge)
{
    for (unsigned build = 1; build <= 2; build++) {
        struct synthetic *recording = synthetic_start(build == 1 ? "a" : "b");
        recording->generation = build;
        synthetic_add(recording, build == 1 ? "main|old" : "new", 1);
        synthetic_add(recording, "main|hot", 2 * build);
        synthetic_finish(recording);
    }
    struct sprof_input both = INPUT(.paths = STRINGS("a", "b"));
    ck_assert_str_eq(rows_in_brief(report_json(both, OPTIONS()), "function"),
                     "hot 6/6, new 1/1, old 1/1, main 0/7");
    ck_assert_str_eq(rows_in_brief(report_json(both, OPTIONS(.by = "module")), "module"),
                     "app 8/8");
}

/* The walk of the stack tree, against counting each sample's frames one by one. */
START_TEST(random_stacks_match_a_plain_count)
{
    enum {
        FUNCTIONS = 8
    };
    unsigned self[FUNCTIONS] = {0};
    unsigned total[FUNCTIONS] = {0};
    uint64_t seed = (uint64_t)_i + 1;
    struct synthetic *recording = synthetic_start("sprof.data");
    for (int sample = 0; sample < 500; sample++) {
        char stack[32];
        size_t depth = 1 + next_random(&seed) % 12;
        for (size_t i = 0; i < depth; i++) {
            stack[2 * i] = (char)('a' + next_random(&seed) % SPROF_MIN(i + 2, FUNCTIONS));
            stack[2 * i + 1] = i + 1 < depth ? '|' : '\0';
        }
        recording->end = next_random(&seed) % 4 ? SPROF_STACK_WHOLE : SPROF_STACK_CUT_COPY;
        synthetic_add(recording, stack, 1);
        self[stack[2 * depth - 2] - 'a']++;
        for (int function = 0; function < FUNCTIONS; function++)
            total[function] += strchr(stack, 'a' + function) != NULL;
    }
    synthetic_finish(recording);
    json_t *report = report_json(INPUT(), OPTIONS());
    for (int function = 0; function < FUNCTIONS; function++) {
        json_t *row = row_with(report, "function", (char[]){(char)('a' + function), '\0'});
        ck_assert_double_eq(number_at(row, "self/cpu-clock/samples"), self[function]);
        ck_assert_double_eq(number_at(row, "total/cpu-clock/samples"), total[function]);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, total_counts_recursion_once);
    tcase_add_test(tests, tree_lists_each_call_before_its_callees);
    tcase_add_test(tests, callers_and_callees_count_each_call_once);
    tcase_add_test(tests, a_function_is_found_without_its_parameters);
    tcase_add_test(tests, unknown_names_get_candidates);
    tcase_add_test(tests, shares_follow_weights);
    tcase_add_test(tests, events_of_one_name_are_one_column);
    tcase_add_test(tests, threads_processes_and_cpus_have_rows);
    tcase_add_test(tests, builds_of_one_path_merge);
    tcase_add_loop_test(tests, random_stacks_match_a_plain_count, 0, 3);
}
