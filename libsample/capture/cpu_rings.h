/* One ring for each CPU, shared by all events there. Idle events on sprof itself own them, so the
 * rings exist before the target is touched and never hang up when its threads end. */
#ifndef SPROF_CAPTURE_CPU_RINGS_H
#define SPROF_CAPTURE_CPU_RINGS_H

#include "capture/ring.h"
#include "event/plan.h"

/* Zeroed, it has no rings. Both lists are in the order of the plan's CPUs. */
struct sprof_cpu_rings {
    SPROF_VEC(struct sprof_ring) rings;
    SPROF_VEC(int) fds; /* readable when a ring wants draining */
};

/* Sizes the rings for the plan's rates, or as large as locked memory allows. */
bool sprof_cpu_rings_open(struct sprof_cpu_rings *rings, const struct sprof_system *system,
                          const struct sprof_plan *plan, struct sprof_run *run,
                          struct sprof_error *error);
void sprof_cpu_rings_close(struct sprof_cpu_rings *rings);

/* Makes an event write to a ring. Takes and returns a descriptor, or minus an errno. */
int sprof_cpu_rings_connect(const struct sprof_cpu_rings *rings, size_t index, int fd);

#endif
