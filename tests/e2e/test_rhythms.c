/* Loads whose rhythm can mislead a timer, as root and as an ordinary user. */
#include "e2e/recorded.h"
#include "e2e/recorded_loads.h"
#include "harness/suite.h"

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start_counting_stolen_time, NULL);
    add_rhythm_tests(tests);
}
