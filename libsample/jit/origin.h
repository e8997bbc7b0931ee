/* Opens the files in which a runtime names its code, as its own process sees them. */
#ifndef SPROF_JIT_ORIGIN_H
#define SPROF_JIT_ORIGIN_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "jit/fingerprint.h"

struct sprof_jit_origin {
    int32_t own_pid; /* in its own namespace */
    uid_t owner;
    uint64_t started_wall_ns; /* an older file is another process's */
    /* Both outlast the process and its mounts. -1 when out of reach. */
    int root_fd;
    int tmp_fd;
    bool is_watched;   /* its files are read while they are written, which dates their entries */
    bool shares_clock; /* its samples' times are of CLOCK_MONOTONIC */
    /* False when it gave up waiting. NULL when the process's memory is out of reach. */
    bool (*fetch_fingerprints)(int32_t pid, struct sprof_code_block *blocks, size_t count);
};

/* For a process that has gone, or that ran in an earlier recording: it is taken to have been this
 * user's, with `root` for its root, and to have started no earlier than `started_wall_ns`. */
struct sprof_jit_origin sprof_jit_origin_assumed(int32_t pid, const char *root,
                                                 uint64_t started_wall_ns);

/* False when the process has gone. */
bool sprof_jit_origin_of(int32_t pid, struct sprof_jit_origin *origin);

/* Whether all of a process has exited, though its parent has yet to wait for it. */
bool sprof_jit_is_zombie(int32_t pid);

void sprof_jit_origin_close(struct sprof_jit_origin *origin);

/* Both return -1 with errno set: EPERM for another user's file, ESTALE for an older process's. */
int sprof_jit_open_map(const struct sprof_jit_origin *origin);
int sprof_jit_open_dump(const struct sprof_jit_origin *origin, const char *path);

/* For any regular file, as the process sees it. -1 on failure. */
int sprof_jit_open_file(const struct sprof_jit_origin *origin, const char *path);

/* Whether a mapped file is the process's jitdump, by its name. */
bool sprof_jit_is_dump_path(const struct sprof_jit_origin *origin, const char *path);

#endif
