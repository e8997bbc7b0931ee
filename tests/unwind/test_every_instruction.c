/* Unwinds at every instruction of hard scenarios, and compares each frame with the truth. */
#include <libunwind-ptrace.h>

#include "harness/program.h"
#include "harness/suite.h"
#include "unwind/rule.h"
#include "unwind/tracee.h"

#define PLAIN WORKLOAD("hard_stacks")
#define BUILT(how) WORKLOAD("hard_stacks_" how)

struct scenario {
    const char *program;
    const char *name;
};

static const struct scenario whole_scenarios[] = {
    {PLAIN, "qsort"},
    {PLAIN, "signal"},
    {PLAIN, "vdso"},
    {PLAIN, "alloca"},
    {PLAIN, "plt"},
    {PLAIN, "noreturn"},
    {PLAIN, "deep"},
    {PLAIN, "thread"},
    {BUILT("fp"), "qsort"},
    {BUILT("fp"), "realign"},
    {BUILT("fp"), "alloca"},
    {BUILT("static"), "qsort"},
    {BUILT("static"), "signal"},
    {BUILT("static"), "thread"},
    {BUILT("debug_frame"), "qsort"},
    {BUILT("debug_frame"), "alloca"},
    {BUILT("lld"), "plt"},
    {BUILT("lld"), "signal"},
    {BUILT("mold"), "plt"},
    {BUILT("mold"), "signal"},
    {PLAIN, "realign"},
#ifdef __x86_64__
    {BUILT("bare"), "qsort"},
    {BUILT("bare"), "signal"},
    {BUILT("bare"), "alloca"},
    {BUILT("bare"), "noreturn"},
    {BUILT("bare"), "deep"},
    {BUILT("no_cfi"), "qsort"},
    {BUILT("bare_stripped"), "qsort"},
    {BUILT("bare_stripped"), "alloca"},
    {BUILT("bare_small"), "qsort"},
    {BUILT("bare_small"), "alloca"},
    {BUILT("bare_small"), "deep"},
    {WORKLOAD("bare_assembly"), "no_cfi"},
    {WORKLOAD("bare_assembly"), "moving"},
#endif
};

START_TEST(stack_is_exact)
{
    struct tracee *tracee = trace_scenario(whole_scenarios[_i].program, whole_scenarios[_i].name);
    unsigned steps = 0;
    for (; step_tracee(tracee); steps++) {
        struct unwound unwound = unwind_tracee(tracee);
        assert_whole_stack(tracee, &unwound);
    }
    ck_assert_uint_gt(steps, 50);
}

static void assert_libunwind_agrees(unw_addr_space_t space, const struct tracee *tracee)
{
    struct unwound unwound = unwind_tracee(tracee);
    unw_cursor_t cursor;
    require(unw_init_remote(&cursor, space, tracee->ptrace_context) == 0, "libunwind failed");
    uint32_t count = 0;
    do {
        unw_word_t ip;
        unw_get_reg(&cursor, UNW_REG_IP, &ip);
        require(count < unwound.count && unwound.items[count].runtime_addr == ip,
                "libunwind differs at frame %u", count);
        count++;
    } while (unw_step(&cursor) > 0);
    require(count == unwound.count, "libunwind found %u frames of %u", count, unwound.count);
}

static const char *const compared_scenarios[] = {"qsort", "signal", "alloca", "noreturn"};

/* The second process runs on rules that were cached for the first. */
START_TEST(libunwind_agrees_at_two_load_addresses)
{
    uint64_t first_pc[2];
    for (size_t i = 0; i < 2; i++) {
        struct tracee *tracee = trace_scenario(PLAIN, compared_scenarios[_i]);
        first_pc[i] = tracee->value[SPROF_REG_PC];
        unw_addr_space_t space = unw_create_addr_space(&_UPT_accessors, 0);
        do
            assert_libunwind_agrees(space, tracee);
        while (step_tracee(tracee));
        unw_destroy_addr_space(space);
    }
    ck_assert_uint_ne(first_pc[0], first_pc[1]);
}

START_TEST(loader_start_is_a_root)
{
    struct tracee *tracee = trace_from_exec(PLAIN, "qsort");
    for (int i = 0; i < 1000; i++) {
        struct unwound unwound = unwind_tracee(tracee);
        assert_whole_stack(tracee, &unwound);
        require(step_tracee(tracee), "it exited early");
    }
    ck_assert_uint_gt(tracee->caller_count, 0);
    end_tracee(tracee);
}

/* Midway, longjmp's CFI makes setjmp's caller its own. The frames above that must stay true. */
START_TEST(longjmp_keeps_the_outer_frames)
{
    struct tracee *tracee = trace_scenario(PLAIN, "longjmp");
    uint64_t start_main = tracee->callers[2].frame.runtime_addr;
    while (step_tracee(tracee)) {
        struct unwound unwound = unwind_tracee(tracee);
        require(unwound.end == SPROF_STACK_WHOLE && unwound.count >= 4 &&
                    unwound.items[unwound.count - 3].runtime_addr == start_main,
                "%u frames, ending in %d", unwound.count, unwound.end);
    }
}

#ifdef __x86_64__
/* The child resumes where the parent does, with a result of 0 and a stack that has no callers. */
START_TEST(clone_child_is_a_root)
{
    struct tracee *tracee = trace_scenario(PLAIN, "thread");
    unsigned roots = 0;
    while (step_tracee(tracee)) {
        *sampled_register(tracee, SPROF_REG_SYSCALL_RESULT) = 0;
        struct unwound unwound = unwind_tracee(tracee);
        roots += unwound.end == SPROF_STACK_WHOLE && unwound.count == 1;
    }
    ck_assert_uint_ge(roots, 4);
}
#endif

static const struct scenario partial_scenarios[] = {
    {BUILT("fp"), "qsort"},     {BUILT("fp"), "signal"},
    {BUILT("fp"), "alloca"},    {BUILT("fp"), "huge"},
    {BUILT("fp"), "jit"},       {BUILT("fp"), "frameless_jit"},
    {PLAIN, "alloca"},          {PLAIN, "huge"},
    {PLAIN, "realign"},         {BUILT("no_cfi"), "alloca"},
    {BUILT("no_cfi"), "qsort"},
};

START_TEST(short_copy_never_gives_a_false_frame)
{
    enum {
        FRAMES_ABOVE_MAINS_CALLER = 2
    };
    const struct scenario *scenario = &partial_scenarios[_i];
    struct tracee *tracee = trace_scenario(scenario->program, scenario->name);
    while (step_tracee(tracee)) {
        struct sprof_raw_sample sample = tracee->now.sample;
        for (size_t size = 0; size < 2 * tracee->now.sample.stack_size; size += 8 + size / 64 * 8) {
            sample.stack_size = SPROF_MIN(size, tracee->now.sample.stack_size);
            struct unwound unwound = unwind_sample(&tracee->process, &sample, MAX_TRACED_DEPTH);
            assert_true_frames(tracee, &unwound);
            bool reached_start = unwound.count + FRAMES_ABOVE_MAINS_CALLER > tracee->caller_count;
            require(
                reached_start ? unwound.end == SPROF_STACK_WHOLE : sprof_stack_is_cut(unwound.end),
                "%u frames of %u end in %d", unwound.count, tracee->caller_count + 1, unwound.end);
        }
    }
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, stack_is_exact, 0, SPROF_COUNT_OF(whole_scenarios));
    tcase_add_loop_test(tests, libunwind_agrees_at_two_load_addresses, 0,
                        SPROF_COUNT_OF(compared_scenarios));
    tcase_add_test(tests, loader_start_is_a_root);
    tcase_add_test(tests, longjmp_keeps_the_outer_frames);
#ifdef __x86_64__
    tcase_add_test(tests, clone_child_is_a_root);
#endif
    tcase_add_loop_test(tests, short_copy_never_gives_a_false_frame, 0,
                        SPROF_COUNT_OF(partial_scenarios));
}
