#ifndef SPROF_PROFILER_SELF_TEST_H
#define SPROF_PROFILER_SELF_TEST_H

#include <stdbool.h>

/* Records and reports the built-in workload once for each event, and prints the verdicts. True
 * when some pass and none fails. */
bool run_self_test(void);

#endif
