/* Precise samples, made up from a trace: the address is one instruction's, and the rest is from
 * after it. */
#include "collect/stacks.h"
#include "harness/program.h"
#include "harness/suite.h"
#include "unwind/tracee.h"

#ifdef __x86_64__
static struct unwound build_stack(const struct tracee *tracee, struct sprof_raw_sample sample)
{
    static struct sprof_stack_builder builder = {.max_callers = MAX_TRACED_DEPTH - 1};
    builder.unwinder = test_unwinder();
    struct sprof_task_group group = {.process = tracee->process};
    struct sprof_record record = {.misc = PERF_RECORD_MISC_USER | PERF_RECORD_MISC_EXACT_IP,
                                  .sample = sample};
    struct sprof_built_stack stack;
    sprof_build_stack(&builder, &(struct sprof_task){.group = &group}, &record, false, &stack);
    struct unwound unwound = {.count = stack.user.count, .end = stack.user.end};
    memcpy(unwound.items, stack.user.items, unwound.count * sizeof(*unwound.items));
    return unwound;
}

static bool are_same_frames(const struct unwound *a, const struct unwound *b, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        if (i >= a->count || i >= b->count || a->items[i].runtime_addr != b->items[i].runtime_addr)
            return false;
    }
    return true;
}

static const char *const scenarios[] = {"alloca", "deep", "qsort"};

START_TEST(registers_from_after_the_instruction_give_its_stack)
{
    struct tracee *tracee = trace_scenario(WORKLOAD("hard_stacks"), scenarios[_i]);
    for (struct unwound truth = unwind_tracee(tracee); step_tracee(tracee);) {
        struct unwound next = unwind_tracee(tracee);
        struct sprof_raw_sample sample = tracee->now.sample;
        sample.ip = *sampled_register(tracee, SPROF_REG_PC) = truth.items[0].runtime_addr;
        struct unwound unwound = build_stack(tracee, sample);
        bool has_returned = next.count < truth.count;
        require(unwound.count == (has_returned ? 1 : truth.count) &&
                    are_same_frames(&unwound, &truth, unwound.count) &&
                    sprof_stack_is_cut(unwound.end) == has_returned,
                "%u frames of %u", unwound.count, truth.count);
        truth = next;
    }
}

static struct sprof_raw_sample chain_alone(const struct tracee *tracee, uint64_t ip)
{
    return (struct sprof_raw_sample){.ip = ip,
                                     .callchain = tracee->now.sample.callchain,
                                     .callchain_count = tracee->now.sample.callchain_count};
}

START_TEST(later_chain_neither_doubles_nor_drops_a_frame)
{
    enum {
        SKID = 2
    };
    struct tracee *tracee = trace_scenario(WORKLOAD("hard_stacks_fp"), scenarios[_i]);
    const struct sprof_mapping *program =
        sprof_process_mapping(&tracee->process, tracee->callers[3].frame.runtime_addr);
    static struct unwound truths[SKID + 2];
    unsigned calls = 0;
    unsigned returns = 0;
    for (unsigned step = 0; step_tracee(tracee); step++) {
        memmove(truths + 1, truths, (SKID + 1) * sizeof(*truths));
        truths[0] = unwind_tracee(tracee);
        /* A call is interrupted at each place in the prologue, and a return at once. */
        for (unsigned age = 1; age <= SKID + 1 && age <= step; age++) {
            const struct unwound *truth = &truths[age];
            bool is_call = truths[age - 1].count > truth->count;
            bool is_return = age == 1 && truths[0].count < truth->count;
            uint64_t ip = truth->items[0].runtime_addr;
            if (!(is_call || is_return) || sprof_process_mapping(&tracee->process, ip) != program)
                continue;
            struct unwound unwound = build_stack(tracee, chain_alone(tracee, ip));
            uint32_t count = SPROF_MIN(truth->count - 2, unwound.count);
            require(count >= 2 && are_same_frames(&unwound, truth, count),
                    "wrong %u instructions after a %s", age, is_call ? "call" : "return");
            calls += is_call;
            returns += is_return;
        }
    }
    ck_assert_uint_ge(calls, 3);
    ck_assert_uint_ge(returns, 3);
}

START_TEST(chain_of_unrelated_code_is_cut)
{
    struct tracee *tracee = trace_scenario(WORKLOAD("hard_stacks_fp"), "alloca");
    uint64_t in_start = tracee->callers[0].frame.runtime_addr;
    struct unwound unwound = build_stack(tracee, chain_alone(tracee, in_start));
    ck_assert_uint_eq(unwound.count, 1);
    ck_assert(sprof_stack_is_cut(unwound.end));
}
#endif

void add_tests(TCase *tests)
{
    (void)tests;
#ifdef __x86_64__
    tcase_add_loop_test(tests, registers_from_after_the_instruction_give_its_stack, 0,
                        SPROF_COUNT_OF(scenarios));
    tcase_add_loop_test(tests, later_chain_neither_doubles_nor_drops_a_frame, 0, 2);
    tcase_add_test(tests, chain_of_unrelated_code_is_cut);
#endif
}
