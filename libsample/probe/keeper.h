/* The process that holds the probes. The kernel can limit a probe to one process, but cannot pass
 * it on to a child. So this process traces the target, and sets the probes in each child before
 * that runs. When sprof goes, however it does, the keeper lets the target go and removes them. */
#ifndef SPROF_PROBE_KEEPER_H
#define SPROF_PROBE_KEEPER_H

#include <linux/perf_event.h>
#include <stdatomic.h>
#include <stdint.h>

#include "support/vec.h"

/* One place in one file. */
struct sprof_probe_site {
    struct perf_event_attr attr;
    const char *path;
    uint32_t event;
};

typedef SPROF_VEC(struct sprof_probe_site) sprof_probe_sites;

/* In memory that sprof and the keeper share: why some calls may have been missed. */
struct sprof_probe_gaps {
    atomic_int error_number; /* of a process that got no probes */
    atomic_bool had_to_move; /* the thread that bore a process's probes ended before the rest */
};

/* sprof sends one of these for each process. The keeper answers each with an int: 0 or the errno.
 * Before any, it sends one such answer for each site, up to the first that is refused. */
struct sprof_probe_order {
    int32_t pid;
    int32_t awaits_exec;
};

/* Call it in a new child. It ends when the socket's other end is closed. */
_Noreturn void sprof_keep_probes(int socket_fd, int program_fd, sprof_probe_sites *sites,
                                 struct sprof_probe_gaps *gaps);

#endif
