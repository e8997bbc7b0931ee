/* What an ordinary user gets at each level of kernel.perf_event_paranoid. */
#include <stdio.h>
#include <sys/stat.h>

#include "guest/guest.h"

#define IN_AND_OUT_OF_KERNEL (WORKLOAD("hard_stacks")), "kernel", "40"
#define USER_ONLY_NOTICE "user mode only"

static void set_level(int level)
{
    char text[16];
    snprintf(text, sizeof(text), "%d", level);
    put_text_file("/proc/sys/kernel/perf_event_paranoid", text);
}

static struct outcome run_as_user(const char *const argv[])
{
    ck_assert_int_eq(chmod(".", 0777), 0);
    struct child child = start_program(argv, become_nobody);
    return finish_program(&child);
}

static double kernel_share(struct outcome outcome)
{
    ck_assert_msg(outcome.status == 0, "%s", outcome.err);
    const struct recorded *recorded = read_recorded("sprof.data");
    const struct sprof_catalog *catalog = recorded->catalog;
    ck_assert_str_eq(recorded->run.events[0].name, "cycles");
    ck_assert_uint_gt(recorded->samples.count, 20);
    double in_kernel = 0;
    for (size_t i = 0; i < recorded->samples.count; i++) {
        uint32_t leaf = sprof_catalog_stack(catalog, recorded->samples.items[i].stack)->location;
        uint32_t module = sprof_catalog_location(catalog, leaf)->module;
        in_kernel += sprof_catalog_module(catalog, module)->kind == SPROF_MODULE_KERNEL;
    }
    return in_kernel / (double)recorded->samples.count;
}

START_TEST(up_to_level_1_the_kernel_is_sampled)
{
    set_level(_i);
    struct outcome outcome = run_as_user(SPROF("record", IN_AND_OUT_OF_KERNEL));
    ck_assert_double_gt(kernel_share(outcome), 0.5);
    ck_assert_ptr_null(strstr(outcome.err, USER_ONLY_NOTICE));
}

START_TEST(level_2_samples_user_mode_and_says_so)
{
    set_level(2);
    /* Only the few percent of its cycles that are in user mode count towards a period. */
    struct outcome outcome =
        run_as_user(SPROF("record", "-F", "9999", (WORKLOAD("hard_stacks")), "kernel", "200"));
    ck_assert_double_eq(kernel_share(outcome), 0);
    ck_assert(read_recorded("sprof.data")->run.events[0].flags & SPROF_EVENT_NO_KERNEL);
    assert_contains(outcome.err, USER_ONLY_NOTICE);
    assert_contains(outcome.err, "kernel.perf_event_paranoid=1");
}

START_TEST(level_2_refuses_kernel_mode_with_the_remedy)
{
    set_level(2);
    assert_refusal(run_as_user(SPROF("record", "-e", "cycles:k", IN_AND_OUT_OF_KERNEL)),
                   "kernel.perf_event_paranoid=1");
}

/* The kernel checks the level first, so its own error would send the user to the wrong remedy. */
START_TEST(level_2_is_not_blamed_for_an_absent_event)
{
    set_level(2);
    struct outcome outcome =
        run_as_user(SPROF("record", "-e", "cache-misses", IN_AND_OUT_OF_KERNEL));
    assert_refusal(outcome, "cache-misses");
    ck_assert_ptr_null(strstr(outcome.err, "paranoid"));
}

START_TEST(level_3_refuses_all_but_root_with_the_remedy)
{
    set_level(3);
    assert_refusal(run_as_user(SPROF("record", IN_AND_OUT_OF_KERNEL)),
                   "kernel.perf_event_paranoid=2");
    ck_assert_double_gt(kernel_share(run_program(SPROF("record", IN_AND_OUT_OF_KERNEL))), 0.5);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, up_to_level_1_the_kernel_is_sampled, -1, 2);
    tcase_add_test(tests, level_2_samples_user_mode_and_says_so);
    tcase_add_test(tests, level_2_refuses_kernel_mode_with_the_remedy);
    tcase_add_test(tests, level_2_is_not_blamed_for_an_absent_event);
    tcase_add_test(tests, level_3_refuses_all_but_root_with_the_remedy);
}
