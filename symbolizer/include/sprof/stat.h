/* Works out and prints the figures of sprof stat.
 *
 *     new, (add_interval..., add_run)..., finish */
#ifndef SPROF_STAT_H
#define SPROF_STAT_H

#include "sprof/counting.h"

struct sprof_stat_options {
    const char *format; /* text, csv or json; NULL for text */
    const char *output; /* "-" for standard output; NULL for standard error */
    bool has_intervals;
};

struct sprof_stat;

bool sprof_stat_format_check(const char *format, struct sprof_error *error);

/* A file that is there stays as it is until the finish. */
struct sprof_stat *sprof_stat_new(const struct sprof_stat_options *options,
                                  struct sprof_error *error);

/* Prints at once what was counted since the last call. */
bool sprof_stat_add_interval(struct sprof_stat *stat, const struct sprof_counts *counts,
                             struct sprof_error *error);

/* All runs must be of the same events. One that did not end well is left out with a note, unless it
 * is the first. */
bool sprof_stat_add_run(struct sprof_stat *stat, const struct sprof_run *run,
                        const struct sprof_counts *counts, struct sprof_error *error);

/* Prints the runs, if there are any, and frees `stat`. CSV has no place for notes, which go to
 * `take_note`. */
bool sprof_stat_finish(struct sprof_stat *stat, void (*take_note)(const char *note),
                       struct sprof_error *error);

#endif
