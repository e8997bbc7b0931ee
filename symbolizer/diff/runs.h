/* The rows of one view of every run, copied so that only one profile is in memory at a time. */
#ifndef SPROF_DIFF_RUNS_H
#define SPROF_DIFF_RUNS_H

#include "diff/evidence.h"
#include "view/field.h"

/* Strings are interned, and NULL where the view has no such part. */
struct sprof_run_label {
    const char *function;
    const char *short_function;
    const char *module;
    const char *file;
    const char *task;             /* a thread's or a process's name */
    struct sprof_data_label data; /* only its strings */
    uint32_t line;
    uint32_t function_line; /* where the function starts, if that is in `file`; else 0 */
    bool is_unnamed;
};

struct sprof_run_row {
    struct sprof_run_label label;
    enum sprof_side side;
    size_t run; /* counts both sides, from 1 */
    struct sprof_cost cost;
    double largest_burst; /* of its run */
};

typedef SPROF_VEC(struct sprof_run_row) sprof_run_rows;

/* A node in the call tree of all the runs. */
struct sprof_run_frame {
    struct sprof_run_label label;
    uint32_t caller; /* 1 more than its index; 0 for none */
    uint64_t self[SPROF_SIDES];
};

/* By base name. */
struct sprof_run_module {
    bool is_on[SPROF_SIDES];
    bool was_rebuilt;
    struct sprof_build_id build_id;
    uint64_t modified_ns;
};

struct sprof_runs {
    struct sprof_experiment experiment;
    const char *event;
    bool event_is_time;
    struct sprof_sampling sampling[SPROF_SIDES];
    sprof_evidence_list evidence;
    sprof_run_rows rows;
    bool keeps_stacks;
    sprof_run_rows other_rows; /* with stacks: by total if `rows` are by self, and the reverse */
    struct sprof_map frames;   /* callers first */
    struct sprof_map modules;
    struct sprof_map strings;
    struct sprof_summary notes;
    const char **paths[SPROF_SIDES]; /* without copies */
    struct sprof_input last_input;
    struct sprof_profile last; /* stays loaded, for its sources */
};

/* `input` gives everything but the paths. The caller clears `runs` whatever the result. */
bool sprof_runs_load(struct sprof_runs *runs, const struct sprof_input *input,
                     const struct sprof_strings paths[SPROF_SIDES],
                     const struct sprof_view_request *request, bool keeps_stacks,
                     struct sprof_error *error);
void sprof_runs_clear(struct sprof_runs *runs);

/* A sentence on how the two sides were sampled, which lasts as long as the table. Empty when that
 * is unknown, and NULL when memory runs out. */
const char *sprof_runs_describe_sampling(const struct sprof_runs *runs, struct sprof_table *table);

/* Likewise, on a side's time, how far it can be trusted and how it ended. Never empty. */
const char *sprof_runs_describe_side(const struct sprof_runs *runs, enum sprof_side side,
                                     struct sprof_table *table);

/* A module on one side only may be another's new name, so it is matched by what is in it. */
bool sprof_runs_may_be_renamed(const struct sprof_runs *runs, const char *module);

#endif
