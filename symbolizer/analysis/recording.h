/* What a profile knows of one of its recordings. */
#ifndef SPROF_ANALYSIS_RECORDING_H
#define SPROF_ANALYSIS_RECORDING_H

#include "analysis/cost.h"
#include "sprof/run.h"
#include "support/vec.h"

struct sprof_recorded_event {
    uint32_t profile_event;    /* SPROF_NO_ID for one that is only counted */
    struct sprof_cost sampled; /* before any filter */
    double whole_weight;       /* also of the samples outside the window */
};

struct sprof_recording {
    const char *path;
    struct sprof_run run;
    SPROF_VEC(struct sprof_recorded_event) events; /* beside the run's */
    /* In Unix time when the run has a wall clock, else on the samples' clock. */
    struct sprof_tally start_ns;
    struct sprof_tally end_ns;
    struct sprof_tally stdin_offset; /* where it starts, when it is standard input and was kept */
    double burst_squares; /* the sum over bursts of the square of the main event's samples */
    uint64_t tid_sum;     /* over all samples: it tells apart runs that have no times */
    bool is_narrowed;
};

void sprof_recording_clear(struct sprof_recording *recording);

bool sprof_has_wall_clock(const struct sprof_run *run);

/* A time of the run's samples, as the recording's start and end are given. */
uint64_t sprof_common_time(const struct sprof_run *run, uint64_t time_ns);

/* Takes a time of the run's samples, which give its start and end where it does not state them. */
void sprof_recording_reach(struct sprof_recording *recording, uint64_t time_ns);

/* Cuts the run's CPU time and counts down to the window's part, going by the samples. */
void sprof_recording_narrow(struct sprof_recording *recording);

#endif
