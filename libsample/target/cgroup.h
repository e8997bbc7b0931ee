/* Finds cgroups in the hierarchy that perf events follow: version 1's perf_event where that is
 * mounted, and otherwise version 2's. */
#ifndef SPROF_TARGET_CGROUP_H
#define SPROF_TARGET_CGROUP_H

#include "procfs/procfs.h"
#include "sprof/error.h"

/* Both return a folder, for the caller to free. */

/* `name` is a folder already, or a path from the hierarchy's root. */
char *sprof_cgroup_named(const char *name, struct sprof_error *error);

/* The smallest cgroup that holds all these processes or threads. NULL when there is none in reach
 * below the root. */
char *sprof_cgroup_around(const sprof_id_list *ids);

/* Appends those of the cgroup and the cgroups below it. False when memory runs out. */
bool sprof_cgroup_processes(char *folder, sprof_id_list *pids);

/* With the cgroups below it. False when it has gone, and for version 1. */
bool sprof_cgroup_cpu_use(const char *folder, struct sprof_cpu_use *use);

#endif
