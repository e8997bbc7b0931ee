/* Learns from /proc what a running process did before its events were enabled. */
#ifndef SPROF_HOST_SCAN_H
#define SPROF_HOST_SCAN_H

#include "process/tasks.h"
#include "sprof/run.h"

/* Applies its threads' names and its mappings. False only when memory runs out. */
bool sprof_scan_process(struct sprof_tasks *tasks, int32_t pid, struct sprof_run *run);

/* Adds a thread's mappings to a data map. False only when memory runs out. */
bool sprof_scan_data(int32_t tid, struct sprof_process *map, struct sprof_images *names);

#endif
