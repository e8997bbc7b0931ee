/* Reads back synthetic perf.data. What these return is freed when the test's process ends. */
#ifndef SPROF_TESTS_IMPORTED_H
#define SPROF_TESTS_IMPORTED_H

#include "harness/program.h"
#include "harness/suite.h"
#include "import/perf_file.h"
#include "store/transcript.h"

extern struct perf_file made;

/* Writes `made` as perf.data, and fails the test unless that reads. */
const struct transcript *import_made(void);

/* Only the stack of each sample, one a line. */
const char *stacks_of(const struct transcript *transcript);

/* Reads that many copies, each with a few bytes or words changed, and says how many still read. */
unsigned import_corrupted(const char *bytes, size_t size, uint64_t seed, unsigned copies);

#endif
