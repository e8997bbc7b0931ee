/* Unwinds arm64 code at every instruction, and compares each frame with the truth. */
#include "guest/guest.h"
#include "unwind/tracee.h"

static const char *const programs[] = {WORKLOAD("hard_stacks"), WORKLOAD("hard_stacks_signed"),
                                       WORKLOAD("hard_stacks_b_key")};
static const char *const scenarios[] = {"qsort",   "signal", "vdso",    "alloca",
                                        "realign", "plt",    "noreturn"};

static bool holds_signed_address(const struct tracee *tracee)
{
    uint64_t link = tracee->value[SPROF_REG_RETURN];
    return link > SPROF_CODE_ADDRESS_MASK;
}

START_TEST(stack_is_exact)
{
    size_t program = _i / SPROF_COUNT_OF(scenarios);
    struct tracee *tracee =
        trace_scenario(programs[program], scenarios[_i % SPROF_COUNT_OF(scenarios)]);
    unsigned steps = 0;
    bool was_signed = false;
    for (; step_tracee(tracee); steps++) {
        struct unwound unwound = unwind_tracee(tracee);
        assert_whole_stack(tracee, &unwound);
        was_signed |= holds_signed_address(tracee);
    }
    ck_assert_uint_gt(steps, 50);
    ck_assert(was_signed || program == 0);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, stack_is_exact, 0,
                        SPROF_COUNT_OF(programs) * SPROF_COUNT_OF(scenarios));
}
