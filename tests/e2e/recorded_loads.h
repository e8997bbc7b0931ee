/* Tests of the default sampler that the host's suites and the guest's share. */
#ifndef SPROF_TESTS_RECORDED_LOADS_H
#define SPROF_TESTS_RECORDED_LOADS_H

#include <check.h>

void add_rhythm_tests(TCase *tests);
void add_server_tests(TCase *tests);
void add_recursion_tests(TCase *tests);
void add_wait_tests(TCase *tests);

#endif
