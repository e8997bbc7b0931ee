/* Compares recordings from before and after a change, as docs/diff.md describes. */
#ifndef SPROF_DIFF_H
#define SPROF_DIFF_H

#include "sprof/report.h"

struct sprof_diff_options {
    size_t size;                 /* sizeof(struct sprof_diff_options) */
    struct sprof_strings before; /* one recording for each run; at least one a side */
    struct sprof_strings after;
    struct sprof_report_options report; /* without a tree, callers or callees; also "html" */
    const char *path;                   /* the file to write in place of `out`; or NULL */
};

/* False when the options make no sense. Reads no file. */
bool sprof_diff_check(const struct sprof_diff_options *options, struct sprof_error *error);

/* The paths of `input` are not used. `*worst_percent` becomes the largest rise that is not noise,
 * of the total or of any row, as a percentage of the total before; 0 when there is none, and NAN
 * when a side has no samples. The caller checks `out` for write errors. */
bool sprof_diff(const struct sprof_input *input, const struct sprof_diff_options *options,
                FILE *out, double *worst_percent, struct sprof_error *error);

#endif
