/* Reading a target's mappings or memory waits for its mmap lock, and at worst for its file server.
 * Where the draining thread needs the answer, it sends another thread, and gives up in time. */
#ifndef SPROF_HOST_ERRAND_H
#define SPROF_HOST_ERRAND_H

#include <stdbool.h>

#include "support/clock.h"

#define SPROF_ERRAND_PATIENCE_NS SPROF_NS_PER_S

/* True when `work` has been done. Otherwise `state` is no longer the caller's: it goes to `discard`
 * if the work ever ends. */
bool sprof_run_errand(void (*work)(void *state), void (*discard)(void *state), void *state,
                      uint64_t patience_ns);

#endif
