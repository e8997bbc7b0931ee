/* Opens events on the target's tasks, which may be starting threads and processes meanwhile. */
#ifndef SPROF_COUNTER_ATTACH_H
#define SPROF_COUNTER_ATTACH_H

#include "counter/counters.h"

struct sprof_thread_name {
    int32_t pid;
    int32_t tid;
    char text[16];
};

/* Zeroed, it is attached to nothing. */
struct sprof_attached {
    /* From just before each thread was opened, since it may pass its name on and end at once. */
    SPROF_VEC(struct sprof_thread_name) names;
    /* A thread that appeared during the attach was opened, and may have inherited events too. */
    bool may_overlap;
};

/* Adds to the target the descendants that it finds on the way. */
bool sprof_attach(struct sprof_attached *attached, struct sprof_target *target,
                  struct sprof_counters *counters, struct sprof_error *error);
void sprof_attached_clear(struct sprof_attached *attached);

/* Marks a process for the BPF filter again, unless it has gone or `birth` is not its own. */
bool sprof_readmit_process(const struct sprof_bpf *bpf, int32_t pid, uint64_t birth,
                           struct sprof_error *error);

#endif
