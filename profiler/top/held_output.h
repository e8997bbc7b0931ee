/* Keeps a launched command off the screen. What it would write to the terminal goes through a pipe
 * to the holder, a process that lasts for as long as anything can write there, even past sprof. */
#ifndef SPROF_PROFILER_TOP_HELD_OUTPUT_H
#define SPROF_PROFILER_TOP_HELD_OUTPUT_H

#include "sprof/recorder.h"

/* Zeroed, it holds nothing. */
struct held_output {
    bool is_open;
    int control_fd;
};

/* sprof_recorder_new, with the pipe or /dev/null wherever the command would get the terminal. It
 * forks, so call it before there are threads. */
struct sprof_recorder *new_recorder_off_screen(const struct sprof_record_options *options,
                                               struct held_output *held, struct sprof_error *error);

/* Waits until all that was written so far is shown. The rest is shown as it comes. */
void held_output_release(struct held_output *held);

/* Releases the output too. */
void held_output_close(struct held_output *held);

#endif
