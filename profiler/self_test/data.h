/* The checks of record --data. Each leaves a recording at `path`, and says what it found. */
#ifndef SPROF_PROFILER_SELF_TEST_DATA_H
#define SPROF_PROFILER_SELF_TEST_DATA_H

#include "self_test/trial.h"

/* The workload's page faults must be on the heap. */
enum verdict check_fault_addresses(const char *path, struct sprof_error *account);

/* With PEBS or IBS: the loads of its walk must be on the heap, from beyond L2, and slow. */
enum verdict check_memory_levels(const char *path, struct sprof_error *account);

#endif
