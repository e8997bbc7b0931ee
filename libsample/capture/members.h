/* Events on a CPU see whatever runs there. This tells the target's records from the rest, before
 * any file is opened or stack unwound for them. */
#ifndef SPROF_CAPTURE_MEMBERS_H
#define SPROF_CAPTURE_MEMBERS_H

#include "collect/collector.h"
#include "procfs/procfs.h"
#include "support/map.h"

struct sprof_members {
    /* Every process is a member, and is looked up in /proc when it is first seen. Otherwise those
     * that were added are, and the processes that they start. */
    bool takes_all;
    bool awaits_exec;          /* the command has yet to start */
    const sprof_id_list *tids; /* unless empty: only their samples, and no new processes */
    struct sprof_map processes;
    bool met_forbidden; /* a member's mappings could not be read */
    /* The weight of each event's samples, and of those that were turned away. */
    uint64_t seen[SPROF_MAX_EVENTS];
    uint64_t surplus[SPROF_MAX_EVENTS];
};

/* `tids` must outlive the members. */
void sprof_members_init(struct sprof_members *members, bool takes_all, const sprof_id_list *tids);
void sprof_members_clear(struct sprof_members *members);

/* Both are false when memory runs out. The second also sees whether the mappings can be read. */
bool sprof_members_add(struct sprof_members *members, int32_t pid);
bool sprof_members_add_running(struct sprof_members *members, int32_t pid);

/* Takes every record, in time order, and says whether the collector should get it. */
bool sprof_members_check(struct sprof_members *members, const struct sprof_record *record,
                         uint32_t event, struct sprof_collector *collector, bool *is_member,
                         struct sprof_error *error);

/* Forgets the processes that had ended by `drained_ns`, up to which all records have been checked.
 * Unless `thorough`, it stops at the first that lives. False once none is left. */
bool sprof_members_sweep(struct sprof_members *members, uint64_t drained_ns, bool thorough);

#endif
