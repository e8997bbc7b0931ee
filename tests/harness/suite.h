/* Each test file defines add_tests(); the harness supplies main(). */
#ifndef SPROF_TESTS_SUITE_H
#define SPROF_TESTS_SUITE_H

#include <check.h>
#include <stdint.h>

/* Every test starts in an empty folder of its own, which is also its XDG_CACHE_HOME's parent. */
void add_tests(TCase *tests);

/* Whatever leaves out a test, or a part of one, says so here and nowhere else. CI fails unless the
 * reason is in tests/expected-skips.txt. */
void skip_part(const char *reason);

/* Likewise, and ends the program. Call it from add_tests(). */
_Noreturn void skip_suite(const char *reason);

#endif
