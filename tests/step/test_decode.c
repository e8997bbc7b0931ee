#include "harness/suite.h"
#include "step/arch.h"
#include "support/vec.h"

#define CODE(bytes) bytes, sizeof(bytes) - 1

static const struct {
    const char *code;
    size_t size;
    enum sprof_step_flow flow;
    uint8_t branch_type;
} cases[] = {
    {CODE("\x48\x89\xc3"), SPROF_STEP_ONWARD, PERF_BR_UNKNOWN},     /* mov %rax, %rbx */
    {CODE("\xf3\x0f\x1e\xfa"), SPROF_STEP_ONWARD, PERF_BR_UNKNOWN}, /* endbr64 */
    {CODE("\xf3\x90"), SPROF_STEP_ONWARD, PERF_BR_UNKNOWN},         /* pause */
    {CODE("\xf3\xa4"), SPROF_STEP_REPEATS, PERF_BR_UNKNOWN},        /* rep movsb */
    {CODE("\xf2\xae"), SPROF_STEP_REPEATS, PERF_BR_UNKNOWN},        /* repne scasb */
    {CODE("\x74\x10"), SPROF_STEP_CONDITIONAL, PERF_BR_COND},       /* je */
    {CODE("\xe2\xfe"), SPROF_STEP_CONDITIONAL, PERF_BR_COND},       /* loop */
    {CODE("\xeb\x00"), SPROF_STEP_TRANSFER, PERF_BR_UNCOND},
    {CODE("\x3e\xff\xe0"), SPROF_STEP_TRANSFER, PERF_BR_IND}, /* notrack jmp *%rax */
    {CODE("\xe8\x00\x00\x00\x00"), SPROF_STEP_TRANSFER, PERF_BR_CALL},
    {CODE("\xff\x15\x00\x00\x00\x00"), SPROF_STEP_TRANSFER, PERF_BR_IND_CALL},
    {CODE("\xf3\xc3"), SPROF_STEP_TRANSFER, PERF_BR_RET}, /* rep ret */
};

static const struct {
    const char *code;
    size_t size;
} unsafe[] = {
    {CODE("\x0f\x05")},                 /* syscall */
    {CODE("\x0f\x34")},                 /* sysenter */
    {CODE("\xcd\x80")},                 /* int $0x80 */
    {CODE("\xcc")},                     /* int3 */
    {CODE("\xf1")},                     /* int1 */
    {CODE("\x9c")},                     /* pushf */
    {CODE("\x66\x9c")},                 /* pushfw */
    {CODE("\x9d")},                     /* popf */
    {CODE("\x48\xcf")},                 /* iretq */
    {CODE("\x8e\xd0")},                 /* mov %eax, %ss */
    {CODE("\xcb")},                     /* lret */
    {CODE("\xff\x28")},                 /* ljmp *(%rax) */
    {CODE("\xc7\xf8\x00\x00\x00\x00")}, /* xbegin */
    {CODE("\xe8\x00")},                 /* cut short by the end of a mapping */
    {CODE("")},
};

START_TEST(instructions_have_their_flow)
{
    struct sprof_step_instruction decoded =
        sprof_step_decode((const uint8_t *)cases[_i].code, cases[_i].size);
    ck_assert_int_eq(decoded.flow, cases[_i].flow);
    ck_assert_int_eq(decoded.branch_type, cases[_i].branch_type);
    ck_assert_int_eq(decoded.length, cases[_i].size);
}

START_TEST(some_are_never_stepped)
{
    ck_assert_int_eq(sprof_step_decode((const uint8_t *)unsafe[_i].code, unsafe[_i].size).flow,
                     SPROF_STEP_UNSAFE);
}

void add_tests(TCase *tests)
{
    if (sprof_step_unsupported_arch)
        skip_suite("stepping is for x86-64");
    tcase_add_loop_test(tests, instructions_have_their_flow, 0, SPROF_COUNT_OF(cases));
    tcase_add_loop_test(tests, some_are_never_stepped, 0, SPROF_COUNT_OF(unsafe));
}
