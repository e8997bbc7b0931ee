/* Hard stacks through `sprof record` and `sprof export`, checked frame by frame. */
#include <stdio.h>
#include <string.h>

#include "e2e/recorded_targets.h"
#include "harness/folded.h"
#include "harness/program.h"
#include "harness/suite.h"
#include "support/vec.h"

#define PLAIN (WORKLOAD("hard_stacks"))
#define BUILT(how) WORKLOAD("hard_stacks_" how)

/* A leaf may have the clock's frames or an interrupt's on top. */
#define END "(;|$)"
#define SPIN "(^|;)spin" END
#define QSORT MAIN "run_qsort;(" ANY "){1,12}compare;spin" END
#define SIGNAL MAIN "run_signal;(" ANY "){3,6}handler;spin" END
#define STUB "pthread_getconcurrency@plt" END
#define UNNAMED "hard_stacks_stripped\\+0x[0-9a-f]+"

struct scenario {
    const char *program;
    const char *name;
    const char *leaf;    /* NULL: it has no name, and is the hottest */
    const char *pattern; /* of every stack with that leaf */
    double least_share;  /* of all samples; the rest are elsewhere in the scenario */
};

static const struct scenario scenarios[] = {
    {PLAIN, "qsort", SPIN, QSORT, 0.8},
    {PLAIN, "signal", SPIN, SIGNAL, 0.8},
    {PLAIN, "vdso", "vdso(\\]|_)", MAIN "run_vdso;(has_time_left;)?clock_gettime;[^;]*vdso", 0.1},
    {PLAIN, "alloca", SPIN, MAIN "run_alloca;grow;spin" END, 0.8},
    {PLAIN, "realign", SPIN, MAIN "run_realign;realign;grow;spin" END, 0.8},
    {PLAIN, "kernel", "(^|;)syscall" END, MAIN "run_kernel;syscall" END, 0.5},
    {PLAIN, "noreturn", SPIN, MAIN "run_noreturn;finish;spin" END, 0.8},
    {PLAIN, "deep", SPIN, MAIN "run_deep;(small_frame;){100}spin" END, 0.8},
    {PLAIN, "jit", SPIN, MAIN "run_jit;call_generated;" ANY "spin" END, 0.8},
    {PLAIN, "plt", STUB, MAIN "run_plt;" STUB, 0.01},
    {BUILT("fp"), "huge", SPIN, "^(" ANY ")+main;run_huge;(huge_frame;){4}spin" END, 0.8},
    {BUILT("fp"), "thread", SPIN, "^(" ANY ")+thread_main;run_huge;(huge_frame;){4}spin" END, 0.8},
    {BUILT("static"), "qsort", SPIN, QSORT, 0.8},
    {BUILT("static"), "signal", SPIN, SIGNAL, 0.8},
    {BUILT("debug_frame"), "qsort", SPIN, QSORT, 0.8},
    {BUILT("lto"), "qsort", SPIN, QSORT, 0.8},
    {BUILT("stripped"), "deep", NULL, "^" ANY ANY ANY "(" UNNAMED ";){102}" UNNAMED "($|;[^h])",
     0.8},
    {BUILT("lld"), "qsort", SPIN, QSORT, 0.8},
    {BUILT("mold"), "qsort", SPIN, QSORT, 0.8},
    {BUILT("lld"), "plt", STUB, MAIN "run_plt;" STUB, 0.01},
};

static const char *hottest_leaf(void)
{
    const json_t *rows = json_object_get(
        run_json(SPROF("report", "--module", "hard_stacks_stripped", "--format", "json")), "rows");
    const char *name = json_string_value(json_object_get(json_array_get(rows, 0), "function"));
    char *pattern;
    ck_assert_ptr_nonnull(strchr(name, '+'));
    ck_assert_int_gt(asprintf(&pattern, "\\%s$", strchr(name, '+')), 0);
    return keep(pattern);
}

#define RECORD(...) SPROF("record", "-e", "cpu-clock", "-F", "1999", __VA_ARGS__, "100")

START_TEST(stacks_are_whole_and_exact)
{
    const struct scenario *scenario = &scenarios[_i / 2];
    if (_i % 2)
        refuse_bpf();
    /* These outgrow the kernel's copy, and the dynamic loader breaks their frame-pointer chain. */
    if (strstr(scenario->pattern, "huge_frame"))
        setenv("LD_BIND_NOW", "1", 1);
    const char *folded = record_folded(RECORD("--", scenario->program, scenario->name));
    assert_share(folded, scenario->pattern, scenario->least_share);
    assert_all(folded, scenario->leaf ? scenario->leaf : hottest_leaf(), scenario->pattern);
    ck_assert_msg(share_matching(folded, "^\\[truncated\\].*;(spin|syscall|[^;]*@plt)$") == 0,
                  "cut stacks in: %.3000s", folded);
}

START_TEST(stack_beyond_the_copy_is_marked_and_counted)
{
    if (_i)
        refuse_bpf();
    const char *folded = record_folded(RECORD("--stack-size", "24K", "--", PLAIN, "too_deep"));
    assert_share(folded, "^\\[truncated\\];(medium_frame;){10,199}spin" END, 0.8);
    assert_all(folded, SPIN, "^\\[truncated\\];(medium_frame;){10,199}spin" END);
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
    const char *folded = record_folded(
        SPROF("record", "-e", "cpu-clock:u", "--depth", "4", PLAIN, "too_deep", "100"));
    assert_share(folded, "^(medium_frame;){4}spin$", 0.8);
    assert_all(folded, "(^|;)spin$", "^(medium_frame;){4}spin$");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, stacks_are_whole_and_exact, 0, 2 * SPROF_COUNT_OF(scenarios));
    tcase_add_loop_test(tests, stack_beyond_the_copy_is_marked_and_counted, 0, 2);
    tcase_add_loop_test(tests, pages_that_were_never_touched_are_passed, 0, 2);
    tcase_add_test(tests, depth_keeps_the_last_callers_and_is_no_cut);
}
