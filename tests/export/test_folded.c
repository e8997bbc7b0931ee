#include <stdio.h>

#include "analysis/synthetic.h"
#include "harness/folded.h"
#include "harness/random.h"

START_TEST(lines_count_the_samples_of_one_event)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "main|walk|walk", 5);
    recording->thread.tid++;
    synthetic_add(recording, "main|walk|walk", 1);
    synthetic_add(recording, "main", 2);
    synthetic_event(recording, "faults", 0);
    synthetic_add(recording, "main|touch", 4);
    synthetic_finish(recording);
    ck_assert_str_eq(export_text(INPUT(), "folded"), "main 2\nmain;walk;walk 6\n");
    ck_assert_str_eq(export_text(INPUT(.event = "faults"), "Folded"), "main;touch 4\n");
}

START_TEST(only_cut_stacks_are_marked)
{
    static const enum sprof_stack_end ends[] = {SPROF_STACK_WHOLE, SPROF_STACK_LIMITED,
                                                SPROF_STACK_UNVERIFIED, SPROF_STACK_CUT_COPY,
                                                SPROF_STACK_CUT_NO_CFI};
    struct synthetic *recording = synthetic_start("sprof.data");
    for (size_t i = 0; i < SPROF_COUNT_OF(ends); i++) {
        recording->end = ends[i];
        synthetic_add(recording, "a|b", 1);
    }
    synthetic_finish(recording);
    ck_assert_str_eq(export_text(INPUT(), "folded"), "a;b 3\n[truncated];a;b 2\n");
}

START_TEST(namesakes_share_a_line)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "one!main|one!run", 2);
    synthetic_add(recording, "two!main|two!run", 3);
    synthetic_finish(recording);
    ck_assert_str_eq(export_text(INPUT(), "folded"), "main;run 5\n");
}

START_TEST(no_name_can_add_a_frame_or_a_line)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    recording->thread.name = "[a b];c";
    synthetic_add(recording, "f<void (*)(int)>(char [3])|Lx;y 9\nz|?", 1);
    synthetic_finish(recording);
    ck_assert_str_eq(export_text(INPUT(), "folded"),
                     "f<void (*)(int)>(char [3]);Lx:y 9\\x0az;app+0x310 1\n");
}

START_TEST(a_line_is_its_weight_in_mean_periods)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "fast", 900);
    recording->next.weight *= 9;
    synthetic_add(recording, "slow", 100);
    synthetic_finish(recording);
    ck_assert_str_eq(export_text(INPUT(), "folded"), "fast 500\nslow 500\n");
}

START_TEST(a_few_unequal_samples_get_a_finer_unit)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "light", 1);
    recording->next.weight *= 9;
    synthetic_add(recording, "heavy", 1);
    synthetic_finish(recording);
    struct outcome folded = run_ok(SPROF("export", "--format", "folded"));
    ck_assert_str_eq(folded.out, "heavy 18\nlight 2\n");
    assert_contains(folded.err, "one of mean weight counts as 10");
}

static const uint64_t light_weights[] = {1, 300, 550, 970, 1000};

/* Each stack has one sample, which is the worst case for rounding. */
START_TEST(rounding_keeps_every_line_and_share)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    for (int i = 0; i < 1000; i++) {
        char stack[32];
        snprintf(stack, sizeof(stack), "caller%d|%s", i / 2, i % 2 ? "light" : "heavy");
        recording->next.weight = i % 2 ? light_weights[_i] : 2000 - light_weights[_i];
        synthetic_add(recording, stack, 1);
    }
    synthetic_finish(recording);
    const char *folded = export_text(INPUT(), "folded");
    ck_assert_double_eq_tol(share_matching(folded, "light$"), (double)light_weights[_i] / 2000,
                            0.006);
    int lines = 0;
    for (const char *at = folded; (at = strchr(at, '\n')); at++)
        lines++;
    ck_assert_int_eq(lines, 1000);
    ck_assert_ptr_null(strstr(folded, " 0\n"));
}

START_TEST(dithered_periods_add_up_to_the_samples)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    uint64_t seed = 3;
    for (int i = 0; i < 2000; i++) {
        char stack[32];
        snprintf(stack, sizeof(stack), "caller%d|leaf%d", (int)(next_random(&seed) % 100),
                 (int)(next_random(&seed) % 20));
        recording->next.weight = 950 + next_random(&seed) % 100;
        synthetic_add(recording, stack, 1);
    }
    synthetic_finish(recording);
    double sum = 0;
    for (const char *at = export_text(INPUT(), "folded"); (at = strchr(at, ' ')); at++)
        sum += strtod(at, NULL);
    ck_assert_double_eq_tol(sum, 2000, 5);
}

START_TEST(a_group_member_has_lines_though_it_has_no_samples)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "a", 10);
    synthetic_add(recording, "b", 10);
    synthetic_event(recording, "misses", SPROF_EVENT_FOLLOWS_LEADER);
    recording->next.weight = 30;
    synthetic_add(recording, "a", 10);
    recording->next.weight = 10;
    synthetic_add(recording, "b", 10);
    synthetic_finish(recording);
    ck_assert_str_eq(export_text(INPUT(.event = "misses"), "folded"), "a 15\nb 5\n");
}

static const char *folded_by(const char *root)
{
    static const char *const path = "sprof.data";
    struct sprof_error error;
    ck_assert_msg(sprof_export(&INPUT(.paths = {&path, 1}),
                               &(struct sprof_export_options){.path = "out.FOLDED", .root = root},
                               NULL, &error),
                  "%s", error.message);
    return run_ok(ARGV("cat", "out.FOLDED")).out;
}

START_TEST(a_root_keeps_apart_the_stacks_of_commands_processes_or_threads)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "main|a", 1);
    recording->thread = (struct sprof_thread){10, 11, "pool;1", "app"};
    synthetic_add(recording, "main|a", 2);
    recording->thread = (struct sprof_thread){20, 20, "sed", "sed"};
    synthetic_add(recording, "main", 4);
    synthetic_add(recording, "main|a|b", 8);
    recording->thread = (struct sprof_thread){21, 21, "sed", "sed"};
    synthetic_add(recording, "main|a|b", 16);
    recording->end = SPROF_STACK_CUT_COPY;
    synthetic_add(recording, "b", 3);
    synthetic_finish(recording);
    ck_assert_str_eq(folded_by(NULL), "main 4\nmain;a 3\nmain;a;b 24\n[truncated];b 3\n");
    ck_assert_str_eq(folded_by("command"),
                     "app;main;a 3\nsed;main 4\nsed;main;a;b 24\nsed;[truncated];b 3\n");
    ck_assert_str_eq(folded_by("process"), "app-10;main;a 3\nsed-20;main 4\nsed-20;main;a;b "
                                           "8\nsed-21;main;a;b 16\nsed-21;[truncated];b 3\n");
    assert_contains(folded_by("Thread"),
                    "app-10/10;main;a 1\npool:1-10/11;main;a 2\nsed-20/20;main 4\n");
    struct sprof_error error;
    ck_assert(!sprof_export_check(
        &(struct sprof_export_options){.path = "a.pb.gz", .root = "thread"}, &error));
    assert_contains(error.message, "not for --format pprof");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_root_keeps_apart_the_stacks_of_commands_processes_or_threads);
    tcase_add_test(tests, lines_count_the_samples_of_one_event);
    tcase_add_test(tests, only_cut_stacks_are_marked);
    tcase_add_test(tests, namesakes_share_a_line);
    tcase_add_test(tests, no_name_can_add_a_frame_or_a_line);
    tcase_add_test(tests, a_line_is_its_weight_in_mean_periods);
    tcase_add_test(tests, a_few_unequal_samples_get_a_finer_unit);
    tcase_add_loop_test(tests, rounding_keeps_every_line_and_share, 0,
                        SPROF_COUNT_OF(light_weights));
    tcase_add_test(tests, dithered_periods_add_up_to_the_samples);
    tcase_add_test(tests, a_group_member_has_lines_though_it_has_no_samples);
}
