/* Reads a sample's history as the steps that led to it. */
#ifndef SPROF_HISTORY_PATH_H
#define SPROF_HISTORY_PATH_H

#include "history/history.h"

/* Each further step splits paths into rarer ones, and says less about the sample. */
#define SPROF_MAX_STEPS 12

enum sprof_step_kind {
    SPROF_STEP_TAKEN,
    SPROF_STEP_NOT_TAKEN,
    SPROF_STEP_LOOP,   /* all the rounds of a loop before the one that the next steps show */
    SPROF_STEP_REPEAT, /* likewise, where no code shows that the cycle is a loop */
    SPROF_STEP_JUMP,   /* an indirect one, or out of the function */
    SPROF_STEP_CALL,
    SPROF_STEP_RETURN,
    SPROF_STEP_KERNEL,
    SPROF_STEP_BRANCH, /* taken, and of unknown kind */
    SPROF_STEP_GAP,    /* steps are missing here; it has no positions */
};

struct sprof_step {
    enum sprof_step_kind kind;
    enum sprof_branch_kind branch_kind;
    struct sprof_position from;
    struct sprof_position to; /* `from` itself when unknown */
    int32_t depth;            /* in calls, relative to the sample */
    uint32_t rounds;
    bool began_earlier; /* the history starts inside this loop */
};

struct sprof_path {
    struct sprof_step steps[SPROF_MAX_STEPS]; /* newest first */
    uint32_t count;
};

/* Set `history`, and zero the rest. Running out of memory sets `failed` for good. */
struct sprof_tracer {
    const struct sprof_history *history;
    struct sprof_map stretches;
    SPROF_VEC(struct sprof_traced_edge) edges;
    SPROF_VEC(struct sprof_untaken) untaken;
    bool failed;
};

/* For a sample that has a history. Of a call that has returned, it gives the steps in the called
 * function, but not those in that function's own callees. */
void sprof_trace_path(struct sprof_tracer *tracer, const struct sprof_sample *sample,
                      struct sprof_path *path);
void sprof_tracer_clear(struct sprof_tracer *tracer);

#endif
