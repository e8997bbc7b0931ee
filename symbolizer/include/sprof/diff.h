/* Compares recordings from before and after a change, as docs/comparing.md describes. */
#ifndef SPROF_DIFF_H
#define SPROF_DIFF_H

#include "sprof/report.h"

struct sprof_diff_options {
    struct sprof_strings before; /* one recording for each run; at least one a side */
    struct sprof_strings after;
    struct sprof_report_options report; /* without a tree, callers or callees; also "html" */
    const char *path;                   /* the file to write in place of `out`; or NULL */
};

/* False when the options make no sense. Reads no file. */
bool sprof_diff_check(const struct sprof_diff_options *options, struct sprof_error *error);

enum sprof_gate_outcome {
    SPROF_GATE_PASS,
    SPROF_GATE_REGRESSION,
    SPROF_GATE_CANNOT_JUDGE
};

struct sprof_gate {
    /* The rises allowed, in percent of the total before. The row's is no less, and may be INFINITY.
     */
    double total_limit;
    double row_limit;

    enum sprof_gate_outcome outcome;
    struct sprof_error reason; /* empty for a pass */
};

/* The paths of `input` are not used. `gate`, unless NULL, gets its outcome and reason. The caller
 * checks `out` for write errors. */
bool sprof_diff(const struct sprof_input *input, const struct sprof_diff_options *options,
                FILE *out, struct sprof_gate *gate, struct sprof_error *error);

#endif
