/* Trackers on CPUs see whatever runs there. This filter tells the target's records from the rest,
 * before any file is opened or stack unwound for them. */
#ifndef SPROF_CAPTURE_MEMBERS_H
#define SPROF_CAPTURE_MEMBERS_H

#include "collect/collector.h"
#include "source/source.h"
#include "target/target.h"

struct sprof_members {
    /* Every process is a member, and is looked up in /proc when it is first seen. Otherwise those
     * that were added are, and the processes that they start. */
    bool takes_all;
    bool samples_are_filtered; /* by the BPF program, which never misses a fork */
    bool awaits_exec;          /* the command has yet to start */
    const sprof_id_list *tids; /* unless empty: only their samples, and no new processes */
    struct sprof_map processes;
    bool met_forbidden;                /* a member's mappings could not be read */
    struct sprof_collector *collector; /* the owner's to set before the first record */
};

/* The target must outlive the members. False when memory runs out. */
bool sprof_members_init(struct sprof_members *members, const struct sprof_target *target,
                        bool samples_are_filtered);
struct sprof_filter sprof_members_filter(struct sprof_members *members);
void sprof_members_clear(struct sprof_members *members);

/* Forgets the processes that had ended by `drained_ns`, up to which all records have been checked.
 * Unless `thorough`, it stops at the first that lives. False once none is left. */
bool sprof_members_sweep(struct sprof_members *members, uint64_t drained_ns, bool thorough);

#endif
