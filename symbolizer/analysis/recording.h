/* What a profile knows of one of its recordings. */
#ifndef SPROF_ANALYSIS_RECORDING_H
#define SPROF_ANALYSIS_RECORDING_H

#include "analysis/cost.h"
#include "analysis/time_window.h"
#include "sprof/run.h"
#include "support/vec.h"

struct sprof_recorded_event {
    uint32_t profile_event;    /* SPROF_NO_ID for one that is only counted */
    struct sprof_cost sampled; /* in the window, before any other filter */
    double whole_weight;       /* also of the samples outside the window */
    uint64_t whole_samples;    /* likewise, and a follower's readings count */
};

struct sprof_losses {
    uint64_t lost;
    uint64_t dropped;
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
    /* The run's last tallies from before the window, and its first from after it. */
    struct sprof_losses losses_before;
    struct sprof_losses losses_after;
    bool has_passed_window;
    bool is_narrowed;
};

void sprof_recording_clear(struct sprof_recording *recording);

bool sprof_has_dates(const struct sprof_run *run);

/* A time of the run's samples, as the recording's start and end are given. */
uint64_t sprof_common_time(const struct sprof_run *run, uint64_t time_ns);

/* Takes a time of the run's samples, which give its start and end where it does not state them. */
void sprof_recording_reach(struct sprof_recording *recording, uint64_t time_ns);

uint64_t sprof_samples_read(const struct sprof_recording *recording);

/* Those in the window that came through the kernel's buffers: all but the wall clock's. */
uint64_t sprof_kernel_samples(const struct sprof_recording *recording);

struct sprof_losses sprof_losses_of(const struct sprof_run *run);

/* For each sample while the run is read, since its tallies advance with it. */
void sprof_recording_follow_losses(struct sprof_recording *recording,
                                   const struct sprof_time_window *window);

/* Cuts the run's CPU time and counts down to the window's part, going by the samples. */
void sprof_recording_narrow(struct sprof_recording *recording);

#endif
