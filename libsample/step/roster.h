/* The threads of a command and of its descendants, and which of them to step next. */
#ifndef SPROF_STEP_ROSTER_H
#define SPROF_STEP_ROSTER_H

#include "step/task_state.h"
#include "support/vec.h"

struct sprof_roster_thread {
    int32_t pid;
    int32_t tid;
    uint64_t birth;
    uint64_t seen_user_ns;    /* at the last look */
    uint64_t weighed_user_ns; /* the user time that its bursts so far stand for, or took */
    uint64_t spared_until_ns;
    bool is_busy;
};

struct sprof_roster {
    SPROF_VEC(struct sprof_roster_thread) threads; /* by tid */
    uint64_t scan_due_ns;
};

/* False when the process has gone or memory runs out. */
bool sprof_roster_init(struct sprof_roster *roster, int32_t pid);

/* One of the threads that are running now and have used user time since their last burst, chosen
 * by `random`; or NULL. It is valid until the next call. */
struct sprof_roster_thread *sprof_roster_pick(struct sprof_roster *roster, size_t random);

#endif
