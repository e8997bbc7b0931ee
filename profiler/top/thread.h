/* What the threads of sprof top have in common. */
#ifndef SPROF_PROFILER_TOP_THREAD_H
#define SPROF_PROFILER_TOP_THREAD_H

#include <pthread.h>

#include "sprof/error.h"

/* The thread takes no signal: ncurses needs those of the terminal on the thread that draws. */
bool start_thread(pthread_t *thread, void *(*work)(void *), void *context,
                  struct sprof_error *error);

/* A bell is an eventfd. False when it cannot be made, and then `*fd` is -1. */
bool open_bell(int *fd, struct sprof_error *error);

/* Waits that long at most for the descriptor to be readable. */
bool is_ready(int fd, int timeout_ms);

#endif
