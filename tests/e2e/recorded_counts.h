/* Reads what sprof stat prints. */
#ifndef SPROF_TESTS_RECORDED_COUNTS_H
#define SPROF_TESTS_RECORDED_COUNTS_H

#include "e2e/recorded_targets.h"

#define TALLIED (WORKLOAD("tallied"))
#define TALLIED_TASKS 6
#define STAT(...) SPROF("stat", "--format", "json", "-o", "-", __VA_ARGS__)

json_t *parse_output(struct outcome outcome);

/* Both fail the test when there is none. */
json_t *event_named(const json_t *stat, const char *name);
double count_of(const json_t *stat, const char *name);

#endif
