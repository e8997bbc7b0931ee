/* Where sprof's own namespaces set it apart from what the kernel's records say. */
#ifndef SPROF_TARGET_NAMESPACES_H
#define SPROF_TARGET_NAMESPACES_H

#include <stdint.h>

#include "sprof/error.h"

/* Records hold ids of sprof's PID namespace. False unless /proc uses the same. */
bool sprof_check_own_procfs(struct sprof_error *error);

/* True when there may be processes that sprof cannot see. */
bool sprof_is_in_pid_namespace(void);

/* How far sprof's monotonic clock is ahead of the records', modulo 2^64. */
uint64_t sprof_clock_offset_ns(void);

#endif
