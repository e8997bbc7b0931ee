/* One ring for each CPU, shared by all events there. Idle events on sprof itself own them, so the
 * rings exist before the target is touched and never hang up when its threads end. */
#ifndef SPROF_COUNTER_CPU_RINGS_H
#define SPROF_COUNTER_CPU_RINGS_H

#include "counter/ring.h"
#include "counter/setup.h"

/* Zeroed, it has no rings. Both lists are in the order of the plan's CPUs. */
struct sprof_cpu_rings {
    SPROF_VEC(struct sprof_ring) rings;
    SPROF_VEC(int) fds; /* readable when a ring wants draining */
    uint64_t size;      /* of each */
    uint64_t wanted_size;
    uint32_t wake_up_fill;
};

/* Sizes the rings for the plan's rates, or as large as locked memory allows. */
bool sprof_cpu_rings_open(struct sprof_cpu_rings *rings, const struct sprof_plan *plan,
                          const struct sprof_setup *setup, struct sprof_error *error);

/* Notes it if they hold too few milliseconds. False when memory runs out. */
bool sprof_cpu_rings_judge(const struct sprof_cpu_rings *rings, const struct sprof_plan *plan,
                           const struct sprof_setup *setup, struct sprof_run *run);

void sprof_cpu_rings_close(struct sprof_cpu_rings *rings);

#endif
