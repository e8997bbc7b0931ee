/* Keeps a launched command off the screen. What it would write to the terminal goes to a file with
 * no name, which unlike a pipe neither blocks the command nor breaks when sprof dies. */
#ifndef SPROF_PROFILER_TOP_HELD_OUTPUT_H
#define SPROF_PROFILER_TOP_HELD_OUTPUT_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/types.h>

#include "sprof/recorder.h"

/* Zeroed, it holds nothing. */
struct held_output {
    bool is_open;
    int fd;
    off_t start; /* of what is still to be shown */
    off_t dropped;
    pthread_t thread;
    bool is_started;
    atomic_bool is_released;
    atomic_bool is_closing;
};

/* sprof_recorder_new, with the file or /dev/null wherever the command would get the terminal. */
struct sprof_recorder *new_recorder_off_screen(const struct sprof_record_options *options,
                                               struct held_output *held, struct sprof_error *error);

/* From now on, only the newest of the output is kept. */
bool held_output_start(struct held_output *held, struct sprof_error *error);

/* Shows what was held, and then the rest as it comes. */
void held_output_release(struct held_output *held);

/* Waits until all that was written so far is shown. */
void held_output_close(struct held_output *held);

#endif
