/* Tables of where the samples fell, as docs/reports.md describes them. */
#ifndef SPROF_REPORT_H
#define SPROF_REPORT_H

#include <stdio.h>

#include "sprof/input.h"

#ifdef __cplusplus
extern "C" {
#endif

#define SPROF_ALL_ROWS SIZE_MAX

/* Zeroed options give the one-screen overview. Names take any letter case. */
struct sprof_report_options {
    size_t size;        /* ignored */
    const char *format; /* text, csv or json */
    const char *order;  /* self or total */
    size_t top;         /* the most rows to write; 0: the format's default */

    /* At most one of these four. */
    const char *by;
    bool tree;
    const char *callers;
    const char *callees;

    /* For text. A width or height of 0 is no limit. */
    size_t width;
    size_t height;
    bool colour;
    bool shows_samples; /* in every table */

    uint64_t interval_ns; /* for "time"; 0: what fills a screen */
};

/* False when a name is unknown or options clash. Reads no file. */
bool sprof_report_check(const struct sprof_report_options *options, struct sprof_error *error);

/* The caller checks `out` for write errors. */
bool sprof_report(const struct sprof_input *input, const struct sprof_report_options *options,
                  FILE *out, struct sprof_error *error);

#ifdef __cplusplus
}
#endif

#endif
