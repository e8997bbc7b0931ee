/* One event's branch histories, added up: each taken branch, and each range of straight code that
 * ran between two of them. Load the profile with `histories` among its needs. */
#ifndef SPROF_HISTORY_HISTORY_H
#define SPROF_HISTORY_HISTORY_H

#include "history/kind.h"

/* A map key. */
struct sprof_position {
    uint64_t module;
    uint64_t offset;
};

struct sprof_edge_count {
    struct sprof_position from;
    struct sprof_position to;
    enum sprof_branch_kind kind;
    uint64_t taken;
    struct sprof_tally mispredicted;
};

enum sprof_range_verdict {
    SPROF_RANGE_VALID,     /* the disassembly agrees */
    SPROF_RANGE_UNCHECKED, /* plausible, and there is no code to check it against */
    SPROF_RANGE_REJECTED,  /* branches are missing from it, or the code was not this code */
    SPROF_RANGE_VERDICT_COUNT
};

/* From a branch's target to the next branch that was taken, which is its last instruction. */
struct sprof_range_count {
    struct sprof_position start;
    struct sprof_position last;
    enum sprof_range_verdict verdict;
    uint32_t branch_count; /* of a valid range: its branch instructions, the last included */
    uint64_t count;
    uint64_t doubled; /* as in struct sprof_link */
    uint64_t timed;   /* how many of `count` have cycles */
    uint64_t cycles;
    double weight; /* as in struct sprof_link */
};

struct sprof_history {
    struct sprof_code *code;
    /* The lead event if it has histories, else a stepped one, else the first that has any.
     * SPROF_NO_ID when there are none, and then all below is empty. */
    uint32_t event;
    bool is_stepped;
    SPROF_VEC(struct sprof_edge_count) edges; /* by source, then target */
    struct sprof_map ranges;                  /* of struct sprof_range_count */
    uint64_t range_counts[SPROF_RANGE_VERDICT_COUNT];
};

/* `code` must outlive the history, which the caller clears whatever the result. */
bool sprof_history_build(struct sprof_history *history, struct sprof_code *code,
                         struct sprof_error *error);
void sprof_history_clear(struct sprof_history *history);

/* For what cannot do without histories. False, with the remedy, when there are none, or when the
 * user named an event that has none. */
bool sprof_history_require(const struct sprof_history *history, struct sprof_error *error);

/* The range that ran just before entry `index` of a sample of the history's event. NULL for the
 * oldest entry and after a gap. */
struct sprof_range_count *sprof_history_range(const struct sprof_history *history,
                                              const struct sprof_sample *sample, uint32_t index);

/* The index of the first edge whose source is at or after `from`. */
size_t sprof_history_first_edge(const struct sprof_history *history, struct sprof_position from);

struct sprof_position sprof_position_of(const struct sprof_catalog *catalog, uint32_t location);

#endif
