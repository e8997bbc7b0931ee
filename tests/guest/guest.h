/* What the guest's suites share. They run as root, and may change the whole machine. */
#ifndef SPROF_TESTS_GUEST_H
#define SPROF_TESTS_GUEST_H

#include <string.h>

#include "e2e/recorded_targets.h"
#include "harness/files.h"
#include "harness/suite.h"

/* The split workload, and the user-mode counts that it has in the exact guest. */
#define SPLIT(how) (WORKLOAD("split")), how, "100000000"
#define SPLIT_INSTRUCTIONS 1e8
#define SPLIT_CYCLES 2e8

/* Loading a program takes less than this. */
#define START_UP_CYCLES 4e5

/* Runs sprof record to success, and reads sprof.data. */
const struct recorded *record_ok(const char *const argv[]);

double event_tally(const struct recorded *recorded, uint32_t event, enum sprof_event_tally tally);

#endif
