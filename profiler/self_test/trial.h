/* Records the built-in workload, and reports on it. */
#ifndef SPROF_PROFILER_SELF_TEST_TRIAL_H
#define SPROF_PROFILER_SELF_TEST_TRIAL_H

#include <jansson.h>

#include "sprof/recorder.h"

enum verdict {
    PASS,
    FAIL,
    UNAVAILABLE,
    VERDICT_COUNT
};

/* `options` lacks only the command and the depth. Memory that outgrows the caches is slow to fill.
 */
bool record_workload(struct sprof_record_options options, bool outgrows_caches,
                     struct sprof_error *error);

/* The JSON of a report, for the caller to release; or NULL. `focus` may be NULL. */
json_t *report_workload(const char *path, const char *by, const char *focus,
                        struct sprof_error *error);

#endif
