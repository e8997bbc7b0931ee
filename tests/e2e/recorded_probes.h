/* The tests of probes that both the host and the guest run. They take root. */
#ifndef SPROF_TESTS_RECORDED_PROBES_H
#define SPROF_TESTS_RECORDED_PROBES_H

#include <check.h>

#include "e2e/recorded_counts.h"

#define PROBE "uprobe:" WORKLOAD("tallied") ":probed"

void add_probe_tests(TCase *tests);

#endif
