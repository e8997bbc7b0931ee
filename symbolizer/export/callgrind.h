/* The callgrind format's view of a profile: rows of costs, calls and jumps, by function. */
#ifndef SPROF_EXPORT_CALLGRIND_H
#define SPROF_EXPORT_CALLGRIND_H

#include "history/history.h"

/* An instruction as one of its frames sees it. Ids count from 1. */
struct sprof_callgrind_position {
    uint64_t address;
    uint32_t function;
    uint32_t file;
    uint64_t line;
};

enum sprof_callgrind_kind {
    SPROF_CALLGRIND_SELF,
    SPROF_CALLGRIND_CALL,
    SPROF_CALLGRIND_JUMP,
    SPROF_CALLGRIND_CONDITIONAL
};

/* A map key. */
struct sprof_callgrind_key {
    struct sprof_callgrind_position from;
    struct sprof_callgrind_position to; /* zeroed for self costs */
    uint64_t kind;
};

struct sprof_callgrind_row {
    uint64_t count;            /* of a call: its samples; of a jump: the times that it was taken */
    uint64_t executed;         /* of a conditional jump */
    struct sprof_cost costs[]; /* one for each event */
};

struct sprof_callgrind_function {
    const char *name;
    uint32_t object;
    uint32_t file;
    uint32_t line;
    bool is_called_from_another_file;
};

/* An id is one more than an index in its map. Running out of memory sets `failed` for good. */
struct sprof_callgrind {
    const struct sprof_history *history;
    struct sprof_map objects;   /* a set of paths */
    struct sprof_map files;     /* likewise */
    struct sprof_map functions; /* of struct sprof_callgrind_function */
    struct sprof_map rows;
    bool failed;
};

/* The caller clears it whatever the result. */
void sprof_callgrind_collect(struct sprof_callgrind *graph, const struct sprof_history *history);
void sprof_callgrind_clear(struct sprof_callgrind *graph);

#endif
