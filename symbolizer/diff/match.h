/* Matches rows across runs whose binaries may have been rebuilt, edited or renamed. */
#ifndef SPROF_DIFF_MATCH_H
#define SPROF_DIFF_MATCH_H

#include "diff/runs.h"
#include "support/buffer.h"

struct sprof_match {
    struct sprof_run_label label; /* as the latest run that has it shows it */
    struct sprof_runs_cost costs[SPROF_SIDES];
    struct sprof_change change;

    /* Several rows of one run may match, and count as one value. */
    struct sprof_run_row pending;
};

/* Sets `key` to what rows that match have in common. May relabel the row. */
void sprof_match_key(const struct sprof_runs *runs, struct sprof_run_label *label,
                     struct sprof_buffer *key);

/* Fills a map of struct sprof_match, judged. False when memory runs out. */
bool sprof_match_runs(const struct sprof_runs *runs, struct sprof_map *matches);

/* Adds up some of those matches, run by run, in the costs of `all`. False when memory runs out. */
bool sprof_match_together(const struct sprof_runs *runs, const struct sprof_map *matches,
                          bool (*is_wanted)(const struct sprof_runs *, const struct sprof_match *),
                          struct sprof_match *all);

#endif
