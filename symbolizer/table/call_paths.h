/* Goes through the distinct paths of calls from the roots down, without keeping them. */
#ifndef SPROF_TABLE_CALL_PATHS_H
#define SPROF_TABLE_CALL_PATHS_H

#include "table/callees.h"

/* One of the frames that a path ends in. They differ in the lines that made the calls. */
struct sprof_path_frame {
    const struct sprof_function *function;
    uint32_t stack;
    uint32_t index; /* in the stack's place: 0 is where its own samples fell */
};

struct sprof_call_path {
    const struct sprof_function *function;
    const struct sprof_path_frame *frames; /* valid during the visit only */
    size_t frame_count;
    uint32_t depth; /* 0 for a root */
    uint64_t self;  /* the lead event's weight, in the whole profile */
    uint64_t total;
};

/* False leaves out all that is below the path. */
typedef bool sprof_path_visitor(void *context, const struct sprof_call_path *path);

/* Visits a path before those below it, and the heavier of two siblings first. Cut stacks hang below
 * a root called "[truncated]". `stand_ins` gives, by id, the function that each is to count as; it
 * may be NULL. False when memory runs out. */
bool sprof_walk_call_paths(const struct sprof_callees *callees, const uint32_t *stand_ins,
                           sprof_path_visitor *visit, void *context);

#endif
