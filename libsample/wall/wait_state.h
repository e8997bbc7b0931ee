/* Tells what a sleeping thread waits for, from what the kernel shows of it. */
#ifndef SPROF_WALL_WAIT_STATE_H
#define SPROF_WALL_WAIT_STATE_H

#include "procfs/procfs.h"
#include "sprof/catalog.h"

/* `mem_fd` is the thread's memory, or -1. `*address` is set to that of a futex, or 0. Gives
 * SPROF_STATE_NONE when the call alone does not tell. */
enum sprof_thread_state sprof_state_of_call(int32_t tid, int mem_fd,
                                            const struct sprof_blocked_call *call,
                                            uint64_t *address);

/* From the letter in /proc/PID/stat, and the kernel function in /proc/PID/wchan, which may be NULL.
 */
enum sprof_thread_state sprof_state_of_channel(char letter, const char *function);

#endif
