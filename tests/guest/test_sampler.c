/* The host's tests of the default sampler, on cycles, as root and as an ordinary user. */
#include "e2e/recorded_loads.h"
#include "e2e/recorded_parts.h"
#include "harness/suite.h"

void add_tests(TCase *tests)
{
    expect_exact_guest();
    add_rhythm_tests(tests);
    add_server_tests(tests);
    add_recursion_tests(tests);
}
