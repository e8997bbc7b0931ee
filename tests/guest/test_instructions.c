/* The arm64 instructions that sprof reads, in the forms that the workloads lack. */
#include "guest/guest.h"
#include "resolve/arch.h"
#include "unwind/arch.h"

#define BTI_C 0xd503245f
#define RET 0xd65f03c0
#define CODE(...)                                                                                  \
    sprof_cursor_over((const uint32_t[]){__VA_ARGS__}, sizeof((const uint32_t[]){__VA_ARGS__}))

START_TEST(a_plt_entry_gives_its_slot)
{
    /* adrp x16, 31 pages on; ldr x17, [x16, #4040] */
    ck_assert_uint_eq(sprof_arch_stub_slot(EM_AARCH64, CODE(0xf00000f0, 0xf947e611), 0x690),
                      0x1ffc8);
    /* adrp x16, a page back from its own, which follows the landing pad's */
    ck_assert_uint_eq(sprof_arch_stub_slot(EM_AARCH64, CODE(BTI_C, 0xf0fffff0, 0xf9400611), 0x5ffc),
                      0x5008);
    ck_assert_uint_eq(sprof_arch_stub_slot(EM_AARCH64, CODE(0xf00000f0), 0x690), 0);
    ck_assert_uint_eq(sprof_arch_stub_slot(EM_X86_64, CODE(0xf00000f0, 0xf947e611), 0x690), 0);
}

START_TEST(a_jump_gives_its_target_and_a_call_does_not)
{
    ck_assert_uint_eq(sprof_arch_jump_target(EM_AARCH64, CODE(0x17fffff5), 0x10830), 0x10804);
    ck_assert_uint_eq(sprof_arch_jump_target(EM_AARCH64, CODE(BTI_C, 0x14000010), 0x100), 0x144);
    ck_assert_uint_eq(sprof_arch_jump_target(EM_AARCH64, CODE(0x94000010), 0x100), 0);
}

static const struct {
    uint32_t instruction;
    bool is_frameless;
} bodies[] = {
    {0xa9bf7bfd, false}, /* stp x29, x30, [sp, #-16]! */
    {0x6dbf27e8, false}, /* stp d8, d9, [sp, #-16]! */
    {0xf81f0ffe, false}, /* str x30, [sp, #-16]! */
    {0xd107c3ff, false}, /* sub sp, sp, #496 */
    {0xd14007ff, false}, /* sub sp, sp, #4096 */
    {0xcb2c63ff, false}, /* sub sp, sp, x12 */
    {0x8b2463e4, true},  /* add x4, sp, x4 */
    {0xa9bf0420, true},  /* stp x0, x1, [x1, #-16]! */
};

START_TEST(any_push_is_a_frame)
{
    struct sprof_cursor code = CODE(BTI_C, bodies[_i].instruction, RET);
    ck_assert_int_eq(sprof_arch_is_frameless(code.at, code.left), bodies[_i].is_frameless);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_plt_entry_gives_its_slot);
    tcase_add_test(tests, a_jump_gives_its_target_and_a_call_does_not);
    tcase_add_loop_test(tests, any_push_is_a_frame, 0, SPROF_COUNT_OF(bodies));
}
