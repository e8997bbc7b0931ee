/* A burst disturbs what it measures: while it lasts, interrupts and dearer switches slow the
 * target, so its samples stand for somewhat more or less time than their period says. This compares
 * them with the time that the scheduler charged to a few processes, and gives the correction. */
#ifndef SPROF_CAPTURE_CALIBRATION_H
#define SPROF_CAPTURE_CALIBRATION_H

#include "procfs/procfs.h"
#include "sprof/run.h"

#define SPROF_CALIBRATED_PROCESSES 8

/* Zeroed, it corrects nothing. */
struct sprof_calibration {
    struct sprof_calibrated_process {
        int32_t pid;
        bool is_read; /* its time was, at the last update */
        uint64_t time_ns;
        uint64_t sampled_ns; /* since the last update */
        uint64_t idle_updates;
    } processes[SPROF_CALIBRATED_PROCESSES];
    size_t count;
    uint64_t updated_ns;
    /* Sums that fade over some seconds. */
    double charged_ns;
    double sampled_ns;
};

/* Takes a clock's sample, with its weight before any correction. */
void sprof_calibration_take(struct sprof_calibration *calibration, int32_t pid, uint64_t weight_ns);

/* Call it after a drain up to `now_ns`. `event` is the clock. */
void sprof_calibration_update(struct sprof_calibration *calibration, uint64_t now_ns,
                              const struct sprof_event *event);

/* What to multiply a weight by. */
double sprof_calibration_gain(const struct sprof_calibration *calibration);

#endif
