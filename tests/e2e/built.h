/* Small programs built in the test's own folder, so that a test can replace or delete them. */
#ifndef SPROF_TESTS_BUILT_H
#define SPROF_TESTS_BUILT_H

#include <string.h>

#include "harness/files.h"
#include "harness/program.h"
#include "harness/suite.h"

/* Builds `output` from `output`.c, with one more flag for the compiler. Its main() prints "ready",
 * then calls `function`, which spins in an inlined step() for as many ms of CPU time as the
 * program's argument says. */
void build_spinner(const char *output, const char *function, const char *flag);

json_t *report_by(const char *view, const char *path);

/* The share of samples with `function` on their stack. */
double total_percent(const json_t *report, const char *function);

/* The summary's notes, as JSON. */
const char *report_notes(const json_t *report);

#endif
