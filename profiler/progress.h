/* A line on a terminal that says what a slow command is doing. It shows after a second, and is gone
 * before anything else reaches the terminal. */
#ifndef SPROF_PROFILER_PROGRESS_H
#define SPROF_PROFILER_PROGRESS_H

/* Does nothing unless standard error is a terminal. It may replace `stdout`. */
void progress_start(void);
void progress_stop(void);

/* For struct sprof_input. */
void progress_take(void *context, const char *activity);

/* Around a line for standard error. */
void progress_hide(void);
void progress_resume(void);

#endif
