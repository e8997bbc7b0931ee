#include "analysis/synthetic.h"

START_TEST(lines_count_the_samples_of_one_event)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "main|walk|walk", 5);
    recording->thread.tid++;
    recording->next.weight *= 2;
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

void add_tests(TCase *tests)
{
    tcase_add_test(tests, lines_count_the_samples_of_one_event);
    tcase_add_test(tests, only_cut_stacks_are_marked);
    tcase_add_test(tests, namesakes_share_a_line);
    tcase_add_test(tests, no_name_can_add_a_frame_or_a_line);
}
