#include "top/sampler.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "top/thread.h"

static void *sample(void *context)
{
    struct sampler *sampler = context;
    struct sprof_recorder *recorder = sampler->recorder;
    bool stepped = true;
    while (stepped && !sprof_recorder_progress(recorder).done && !is_ready(sampler->stop_fd, 0))
        stepped = sprof_recorder_step(recorder, sampler->stop_fd, &sampler->error);
    if (!stepped)
        sprof_recorder_abandon(recorder);
    sampler->failed = !stepped || !sprof_recorder_finish(recorder, &sampler->error);
    eventfd_write(sampler->ended_fd, 1);
    return NULL;
}

static void close_bells(const struct sampler *sampler)
{
    if (sampler->stop_fd >= 0)
        close(sampler->stop_fd);
    if (sampler->ended_fd >= 0)
        close(sampler->ended_fd);
}

bool sampler_start(struct sampler *sampler, struct sprof_recorder *recorder,
                   struct sprof_error *error)
{
    *sampler = (struct sampler){.recorder = recorder, .ended_fd = -1};
    if (open_bell(&sampler->stop_fd, error) && open_bell(&sampler->ended_fd, error) &&
        start_thread(&sampler->thread, sample, sampler, error))
        return true;
    close_bells(sampler);
    sprof_recorder_abandon(recorder);
    return false;
}

bool sampler_stop(struct sampler *sampler, struct sprof_error *error)
{
    eventfd_write(sampler->stop_fd, 1);
    pthread_join(sampler->thread, NULL);
    close_bells(sampler);
    return !sampler->failed || sprof_fail(error, "%s", sampler->error.message);
}
