#include "capture/calibration.h"

#include <math.h>

#include "support/clock.h"

#define INTERVAL_NS (50 * SPROF_NS_PER_MS)
#define LONGEST_INTERVAL_NS (500 * SPROF_NS_PER_MS)
#define MEMORY_NS (10 * SPROF_NS_PER_S)

/* The accounts come in ticks and the samples in bursts, so it takes this much to move the gain. */
static const double PRIOR_NS = 100 * SPROF_NS_PER_MS;
static const double LEAST_GAIN = 0.6;
static const double MOST_GAIN = 2;

enum {
    IDLE_UPDATES = 8
};

void sprof_calibration_take(struct sprof_calibration *calibration, int32_t pid, uint64_t weight_ns)
{
    for (size_t i = 0; i < calibration->count; i++) {
        if (calibration->processes[i].pid == pid) {
            calibration->processes[i].sampled_ns += weight_ns;
            return;
        }
    }
    if (pid > 0 && calibration->count < SPROF_CALIBRATED_PROCESSES)
        calibration->processes[calibration->count++] =
            (struct sprof_calibrated_process){.pid = pid};
}

/* False when it has gone. So brief processes never count, whose split into modes is a guess. */
static bool compare(struct sprof_calibration *calibration, struct sprof_calibrated_process *process,
                    const struct sprof_event *event)
{
    struct sprof_task_stat state;
    if (!sprof_procfs_stat(process->pid, false, &state) || state.has_ended)
        return false;
    uint64_t time_ns = (event->flags & SPROF_EVENT_NO_USER ? 0 : state.own_user_ns) +
                       (event->flags & SPROF_EVENT_NO_KERNEL ? 0 : state.own_kernel_ns);
    if (process->is_read && time_ns >= process->time_ns) {
        calibration->charged_ns += (double)(time_ns - process->time_ns);
        calibration->sampled_ns += (double)process->sampled_ns;
    }
    process->idle_updates = time_ns == process->time_ns ? process->idle_updates + 1 : 0;
    process->is_read = true;
    process->time_ns = time_ns;
    process->sampled_ns = 0;
    return process->idle_updates < IDLE_UPDATES;
}

void sprof_calibration_update(struct sprof_calibration *calibration, uint64_t now_ns,
                              const struct sprof_event *event)
{
    /* The more that is known, the less often it looks. */
    double elapsed_ns = (double)(now_ns - calibration->updated_ns);
    if (elapsed_ns < fmin(fmax(calibration->sampled_ns / 4, INTERVAL_NS), LONGEST_INTERVAL_NS))
        return;
    calibration->updated_ns = now_ns;
    double fading = exp(-elapsed_ns / MEMORY_NS);
    calibration->charged_ns *= fading;
    calibration->sampled_ns *= fading;
    for (size_t i = calibration->count; i-- > 0;)
        if (!compare(calibration, &calibration->processes[i], event))
            calibration->processes[i] = calibration->processes[--calibration->count];
}

double sprof_calibration_gain(const struct sprof_calibration *calibration)
{
    double gain = (calibration->charged_ns + PRIOR_NS) / (calibration->sampled_ns + PRIOR_NS);
    return fmin(fmax(gain, LEAST_GAIN), MOST_GAIN);
}
