/* What each run of a comparison says about itself, apart from its rows. */
#ifndef SPROF_DIFF_EVIDENCE_H
#define SPROF_DIFF_EVIDENCE_H

#include "diff/statistics.h"
#include "summary/summary.h"

/* A cost in the compared event's unit, and how much of it chance could have added or taken. */
struct sprof_estimate {
    double cost;
    double variance;
};

enum sprof_measure {
    SPROF_MEASURE_WHOLE,     /* what the run really used, by its CPU time or its counter */
    SPROF_MEASURE_UNSAMPLED, /* that, less what its samples stand for; may be negative */
    SPROF_MEASURE_CUT,       /* of the kept samples whose stacks are cut */
    SPROF_MEASURES
};

/* What is unknown is NAN. */
struct sprof_evidence {
    const char *path;
    enum sprof_side side;
    struct sprof_ending ending;
    bool is_partial;
    bool is_filtered;
    bool has_samples;
    bool kernel_was_forbidden;
    double lost_share;
    double duration_s;
    double cpu_time_s;
    double cpu_time_covered;
    double stacks_complete;
    struct sprof_estimate measures[SPROF_MEASURES];
};

typedef SPROF_VEC(struct sprof_evidence) sprof_evidence_list;

/* For a profile of one recording. `path` is kept, not copied. */
struct sprof_evidence sprof_evidence_of(const struct sprof_profile *profile,
                                        const struct sprof_summary *summary, const char *path,
                                        enum sprof_side side);

/* The means of a side's runs; NAN unless all of them know. */
struct sprof_side_summary {
    double duration_s;
    double cpu_time_s;
    double cpu_time_covered;
    double stacks_complete;
    struct sprof_ending ending;
};

struct sprof_side_summary sprof_summarize_side(const sprof_evidence_list *runs,
                                               enum sprof_side side);

#endif
