/* arm64 stacks from counter interrupts, through `sprof record` and `sprof export`. */
#include "guest/guest.h"
#include "harness/folded.h"

#define SIGNED (WORKLOAD("hard_stacks_signed"))
#define RECORD(event, ...) SPROF("record", "-e", event, "-c", "100003", "--", __VA_ARGS__)

static const char *const programs[] = {WORKLOAD("hard_stacks"), SIGNED};

static const struct {
    const char *name;
    const char *event;
    const char *pattern;
    double least_share; /* of all samples; the rest are elsewhere in the scenario */
} scenarios[] = {
    {"qsort", "cycles:u", MAIN "run_qsort;(" ANY "){1,4}compare;spin$", 0.95},
    {"signal", "cycles:u", MAIN "run_signal;(" ANY "){2,3}__kernel_rt_sigreturn;handler;spin$",
     0.95},
    {"vdso", "cycles:u", MAIN "run_vdso;[^;]*clock_gettime;__kernel_clock_gettime$", 0.4},
    {"plt", "cycles:u", MAIN "run_plt;pthread_getconcurrency@plt$", 0.2},
    {"realign", "cycles:u", MAIN "run_realign;realign;grow;spin$", 0.95},
    {"kernel", "cycles", MAIN "run_kernel;syscall;el0t_64_sync;", 0.4},
};

START_TEST(stacks_are_whole_and_exact)
{
    size_t index = _i / SPROF_COUNT_OF(programs);
    const char *folded =
        record_folded(RECORD(scenarios[index].event, programs[_i % SPROF_COUNT_OF(programs)],
                             scenarios[index].name, "20"));
    assert_share(folded, scenarios[index].pattern, scenarios[index].least_share);
    ck_assert_msg(share_matching(folded, "^\\[truncated\\].*(spin|;syscall|clock_gettime|@plt)") ==
                      0,
                  "cut stacks in: %.3000s", folded);
}

START_TEST(a_signal_keeps_the_caller_of_the_leaf_that_it_interrupts)
{
    assert_share(record_folded(RECORD("cycles:u", (WORKLOAD("interrupted")))),
                 MAIN "caller;leaf;__kernel_rt_sigreturn;handler$", 0.85);
}

/* The kernel's own chain continues the stack. libc keeps frame pointers on arm64, so it is whole.
 */
START_TEST(frame_pointers_lead_past_the_copy)
{
    assert_share(record_folded(RECORD("cycles:u", SIGNED, "huge", "20")),
                 MAIN "run_huge;(huge_frame;){4}spin$", 0.95);
}

START_TEST(frame_pointers_lead_through_generated_code)
{
    assert_share(record_folded(RECORD("cycles:u", SIGNED, "jit", "20")),
                 MAIN "run_jit;call_generated;" ANY "spin$", 0.95);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, stacks_are_whole_and_exact, 0,
                        SPROF_COUNT_OF(programs) * SPROF_COUNT_OF(scenarios));
    tcase_add_test(tests, a_signal_keeps_the_caller_of_the_leaf_that_it_interrupts);
    tcase_add_test(tests, frame_pointers_lead_past_the_copy);
    tcase_add_test(tests, frame_pointers_lead_through_generated_code);
}
