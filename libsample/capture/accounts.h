/* The user and kernel time that the scheduler has charged to the target during the recording. */
#ifndef SPROF_CAPTURE_ACCOUNTS_H
#define SPROF_CAPTURE_ACCOUNTS_H

#include "procfs/procfs.h"

/* Zeroed, it follows nobody. It follows tasks, a cgroup or CPUs, never a mixture. */
struct sprof_accounts {
    SPROF_VEC(struct sprof_account) targets;
    SPROF_VEC(struct sprof_account) children;
    struct sprof_cpu_use reaped_elders;

    const char *cgroup;
    const sprof_cpu_list *cpus;
    SPROF_VEC(struct sprof_cpu_use) readings; /* the latest of the cgroup, or of each CPU */
    struct sprof_cpu_use baseline;
};

/* These are false when memory runs out. What they are given must outlive the accounts. */

/* Follows a process or thread from now on. */
bool sprof_accounts_add_target(struct sprof_accounts *accounts, int32_t id, bool is_thread);

/* Follows a process that a target started, until its time passes to the parent that reaps it. */
bool sprof_accounts_add_child(struct sprof_accounts *accounts, int32_t pid);

/* Follows the children that the targets have already, the elders, only so that their time does not
 * count when it passes to the targets. */
bool sprof_accounts_exclude_elders(struct sprof_accounts *accounts);

bool sprof_accounts_follow_cgroup(struct sprof_accounts *accounts, const char *folder);
bool sprof_accounts_follow_cpus(struct sprof_accounts *accounts, const sprof_cpu_list *cpus);

/* Call it now and then, since a task or cgroup that has gone counts as last read. */
void sprof_accounts_read_targets(struct sprof_accounts *accounts);

/* Reads all, and returns the sum so far. */
struct sprof_cpu_use sprof_accounts_update(struct sprof_accounts *accounts);

void sprof_accounts_clear(struct sprof_accounts *accounts);

#endif
