/* Hard stacks through `sprof record` and `sprof export`, checked frame by frame. */
#include "e2e/recorded_targets.h"
#include "harness/folded.h"
#include "harness/program.h"
#include "harness/suite.h"
#include "support/vec.h"

#define PLAIN (WORKLOAD("hard_stacks"))
#define BUILT(how) WORKLOAD("hard_stacks_" how)

#define QSORT MAIN "run_qsort;(" ANY "){1,12}compare;spin$"
#define SIGNAL MAIN "run_signal;(" ANY "){3,6}handler;spin$"

struct scenario {
    const char *program;
    const char *name;
    const char *pattern;
    double least_share; /* of all samples; the rest are elsewhere in the scenario */
};

static const struct scenario scenarios[] = {
    {PLAIN, "qsort", QSORT, 0.8},
    {PLAIN, "signal", SIGNAL, 0.8},
    {PLAIN, "vdso", MAIN "run_vdso;[^;]*clock_gettime;[^;]*(vdso|clock_gettime)[^;]*$", 0.1},
    {PLAIN, "alloca", MAIN "run_alloca;grow;spin$", 0.8},
    {PLAIN, "realign", MAIN "run_realign;realign;grow;spin$", 0.8},
    {PLAIN, "kernel", MAIN "run_kernel;syscall(;|$)", 0.5},
    {PLAIN, "noreturn", MAIN "run_noreturn;finish;spin$", 0.8},
    {PLAIN, "deep", MAIN "run_deep;(small_frame;){100}spin$", 0.8},
    {PLAIN, "jit", MAIN "run_jit;call_generated;" ANY "spin$", 0.8},
    {PLAIN, "plt", MAIN "run_plt(;[^;]+)?$", 0.8},
    {BUILT("fp"), "huge", "^(" ANY ")+main;run_huge;(huge_frame;){4}spin$", 0.8},
    {BUILT("fp"), "thread", "^(" ANY ")+thread_main;run_huge;(huge_frame;){4}spin$", 0.8},
    {BUILT("static"), "qsort", QSORT, 0.8},
    {BUILT("static"), "signal", SIGNAL, 0.8},
    {BUILT("debug_frame"), "qsort", QSORT, 0.8},
    {BUILT("lto"), "qsort", QSORT, 0.8},
    {BUILT("stripped"), "deep", "^" ANY ANY ANY "(hard_stacks_stripped\\+0x[0-9a-f]+;){102}[^;]+$",
     0.8},
    {BUILT("lld"), "qsort", QSORT, 0.8},
    {BUILT("mold"), "qsort", QSORT, 0.8},
    {BUILT("lld"), "plt", MAIN "run_plt(;[^;]+)?$", 0.8},
};

#define RECORD(...) SPROF("record", "-e", "cpu-clock", "-F", "1999", __VA_ARGS__, "100")

START_TEST(stacks_are_whole_and_exact)
{
    const struct scenario *scenario = &scenarios[_i / 2];
    if (_i % 2)
        refuse_bpf();
    const char *folded = record_folded(RECORD("--", scenario->program, scenario->name));
    assert_share(folded, scenario->pattern, scenario->least_share);
    ck_assert_msg(share_matching(folded, "^\\[truncated\\].*;(spin|syscall|[^;]*@plt)$") == 0,
                  "cut stacks in: %.3000s", folded);
}

START_TEST(stack_beyond_the_copy_is_marked_and_counted)
{
    if (_i)
        refuse_bpf();
    const char *folded = record_folded(RECORD("--stack-size", "24K", "--", PLAIN, "too_deep"));
    assert_share(folded, "^\\[truncated\\];(medium_frame;){10,199}spin$", 0.8);
    json_t *report = run_json(SPROF("report", "--format", "json"));
    ck_assert_double_eq_tol(number_at(report, "summary/stacks_complete"),
                            1 - share_matching(folded, "^\\[truncated\\]"), 0.01);
}

/* With the kernel's copy, samples are cut until sprof has read the first of them, after a tenth of
 * a second. */
START_TEST(pages_that_were_never_touched_are_passed)
{
    if (_i)
        refuse_bpf();
    assert_share(record_folded(SPROF("record", "-e", "cpu-clock", PLAIN, "untouched", "800")),
                 "^[^[][^;]*;" ANY "untouched_frame$", 0.5);
}

START_TEST(depth_keeps_the_last_callers_and_is_no_cut)
{
    const char *folded = record_folded(RECORD("--depth", "4", "--", PLAIN, "too_deep"));
    assert_share(folded, "^(medium_frame;){4}spin$", 0.8);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, stacks_are_whole_and_exact, 0, 2 * SPROF_COUNT_OF(scenarios));
    tcase_add_loop_test(tests, stack_beyond_the_copy_is_marked_and_counted, 0, 2);
    tcase_add_loop_test(tests, pages_that_were_never_touched_are_passed, 0, 2);
    tcase_add_test(tests, depth_keeps_the_last_callers_and_is_no_cut);
}
