/* How far a profile can be trusted, and the remedy for each shortfall. */
#ifndef SPROF_SUMMARY_SUMMARY_H
#define SPROF_SUMMARY_SUMMARY_H

#include "analysis/profile.h"
#include "analysis/sampling.h"
#include "sprof/notes.h"
#include "summary/ending.h"

/* A share is from 0 to 1. A double that is unknown is NAN. */
struct sprof_summary {
    /* Of the recordings, in the window of --time, whatever the other filters. */
    struct sprof_tally start_ns; /* in Unix time */
    struct sprof_tally end_ns;
    bool is_cpu_time_estimate; /* the window cuts a recording, so it is shared out by samples */
    bool lacks_counters;       /* one of the notes says so, which text leaves to its first line */
    double duration_s;
    double cpu_time_s;
    double user_time_s;
    double kernel_time_s;
    double cpu_time_covered;
    double ipc;
    double ghz;
    struct sprof_tally lost;
    uint64_t dropped; /* those of the lost that found no full buffer */
    uint64_t recorded_samples;
    struct sprof_sampling sampling;
    struct sprof_ending ending;

    /* Of the samples that the filters kept. */
    uint64_t kept_samples;
    double stacks_complete;
    double symbols_resolved;
    struct sprof_tally idle_threads;   /* left out; unknown without the wall clock */
    double state_s[SPROF_STATE_COUNT]; /* of the wall clock */

    struct sprof_map notes; /* its keys, in order */
    bool failed;
};

/* The caller clears the summary whatever the result. */
bool sprof_summarize(struct sprof_summary *summary, const struct sprof_profile *profile,
                     struct sprof_error *error);
void sprof_summary_clear(struct sprof_summary *summary);

/* Like "99.8%" or "unknown". Rounds down, so that 100% means all. */
struct sprof_share_words {
    char text[16];
};
struct sprof_share_words sprof_describe_share(double share);

/* Leaves out a repeat. False when memory runs out. */
bool sprof_summary_add_note(struct sprof_summary *summary, const char *text);

static inline const char *sprof_summary_note(const struct sprof_summary *summary, size_t index)
{
    return sprof_map_key(sprof_map_at(&summary->notes, index));
}

/* For output that has no place for the notes. */
void sprof_summary_hand_over_notes(const struct sprof_summary *summary,
                                   const struct sprof_input *input);

#endif
