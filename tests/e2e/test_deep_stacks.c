/* Deep stacks with default options, as root and as an ordinary user. */
#include "e2e/recorded_loads.h"
#include "e2e/recorded_users.h"
#include "harness/files.h"
#include "harness/suite.h"

/* Instantiating these templates takes clang tens of KB deep, and at times past the 64 KiB that the
 * kernel can copy. */
#define SOURCE                                                                                     \
    "#include <regex>\n"                                                                           \
    "bool matches(const char *text) { return std::regex_match(text, std::regex(\"a+\")); }\n"

START_TEST(clang_has_whole_stacks)
{
    choose_user(_i);
    put_text_file("matches.cc", SOURCE);
    run_as_user_ok(SPROF("record", "clang++", "-O2", "-c", "matches.cc"));
    const struct recorded *recorded = read_recorded("sprof.data");
    ck_assert_uint_ge(recorded->samples.count, 200);
    double whole = whole_stack_share(recorded);
    ck_assert_msg(whole >= (user_is_root() ? 0.99 : 0.95), "as %s, %.1f%% of %zu stacks are whole",
                  user_name(), 100 * whole, recorded->samples.count);
}
END_TEST

void add_tests(TCase *tests)
{
    add_recursion_tests(tests);
    add_for_each_user(tests, clang_has_whole_stacks, 1);
}
