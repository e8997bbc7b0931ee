/* This machine, now. Files are opened through /proc and kept in the cache, and the kernel symbols
 * that samples hit are saved. */
#ifndef SPROF_HOST_LIVE_H
#define SPROF_HOST_LIVE_H

#include "process/host.h"
#include "sprof/run.h"

struct sprof_live_host_options {
    bool no_cache;      /* the cache is neither read nor written */
    bool probes_stacks; /* for the kernel's stack copy, which stops at an untouched page */
};

/* What it cannot reach is noted in `run`. NULL when memory runs out. */
struct sprof_host *sprof_live_host_new(struct sprof_live_host_options options,
                                       struct sprof_run *run);

/* `host` may be NULL. It holds images until it has finished, so free it before their owner. */
void sprof_live_host_free(struct sprof_host *host);

/* The generation of the running kernel's module. */
uint64_t sprof_boot_generation(void);

#endif
