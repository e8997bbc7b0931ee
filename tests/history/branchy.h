/* Writes perf.data for the workload "branchy". Anything that goes wrong fails the test. */
#ifndef SPROF_TESTS_BRANCHY_H
#define SPROF_TESTS_BRANCHY_H

#include "analysis/synthetic.h"
#include "import/perf_file.h"

#define BRANCHY WORKLOAD("branchy")
#define TAKEN_BRANCHES "br_inst_retired.near_taken"

/* Where a static program's first byte is mapped. */
#define BRANCHY_BASE UINT64_C(0x400000)
#define BRANCHY_LENGTH UINT64_C(0x200000)

/* Adds an event with histories of any branch, unless the attr has a filter, and maps `binary`. */
void start_branchy_file(struct perf_file *file, const char *binary, const char *event,
                        struct perf_event_attr attr);

/* The line of branchy.c that has this comment. */
unsigned branchy_line(const char *comment);

/* A hex field of a row, or of its "from" or "to" when `end` is not NULL. */
uint64_t address_at(const json_t *row, const char *end, const char *field);

#endif
