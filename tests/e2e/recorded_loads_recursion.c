/* Stacks that outgrow the first copy come out whole with no option. */
#include <stdio.h>

#include "e2e/recorded_loads.h"
#include "e2e/recorded_parts.h"
#include "harness/folded.h"

START_TEST(deep_recursion_has_every_frame)
{
    choose_user(_i);
    /* The kernel's own copy, which is all that an ordinary user has, ends at 64 KiB. */
    int kb = user_is_root() ? 200 : 50;
    double least = user_is_root() ? 0.99 : 0.95;
    run_as_user_ok(SPROF("record", (WORKLOAD("deep_stack")), id_text(kb), load_ms(2000)));
    double whole = whole_stack_share(read_recorded("sprof.data"));
    ck_assert_msg(whole >= least, "%d KB, as %s: %.1f%% of stacks are whole", kb, user_name(),
                  100 * whole);

    char pattern[64];
    snprintf(pattern, sizeof(pattern), MAIN "(descend;){%d}bottom", 2 * kb);
    const char *folded = run_ok(SPROF("export", "--format", "folded", "--no-inline")).out;
    double at_bottom = share_matching(folded, ";bottom");
    ck_assert_double_ge(at_bottom, 0.9);
    ck_assert_double_ge(share_matching(folded, pattern), least * at_bottom);
}
END_TEST

void add_recursion_tests(TCase *tests)
{
    add_for_each_user(tests, deep_recursion_has_every_frame, 1);
}
