/* Steps a started recorder on a thread of its own, so that neither names nor a slow terminal can
 * hold up the draining of rings. */
#ifndef SPROF_PROFILER_TOP_SAMPLER_H
#define SPROF_PROFILER_TOP_SAMPLER_H

#include <pthread.h>

#include "sprof/recorder.h"

struct sampler {
    struct sprof_recorder *recorder;
    pthread_t thread;
    int stop_fd;
    int ended_fd; /* readable once sampling has ended */
    bool failed;
    struct sprof_error error;
};

/* After a failure here, the recorder is abandoned and there is nothing to stop. */
bool sampler_start(struct sampler *sampler, struct sprof_recorder *recorder,
                   struct sprof_error *error);

/* False when sampling had failed. */
bool sampler_stop(struct sampler *sampler, struct sprof_error *error);

#endif
