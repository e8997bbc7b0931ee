/* The user and kernel time that the scheduler has charged to the target during the recording. */
#ifndef SPROF_TARGET_ACCOUNTS_H
#define SPROF_TARGET_ACCOUNTS_H

#include "target/target.h"

/* Zeroed, it follows nobody. It follows tasks, a cgroup or CPUs, never a mixture. */
struct sprof_accounts {
    SPROF_VEC(struct sprof_account) targets;
    size_t given_count; /* the first targets; the rest descend from them */
    SPROF_VEC(struct sprof_account) children;
    struct sprof_cpu_use reaped_elders;
    struct sprof_cpu_use last_sum;

    const char *cgroup;
    const sprof_cpu_list *cpus;
    SPROF_VEC(struct sprof_cpu_use) readings; /* the latest of the cgroup, or of each CPU */
    struct sprof_cpu_use baseline;
};

/* These two are false when memory runs out. */

/* Follows the target from now on; `cpus` are for every process. Both must outlive the accounts. */
bool sprof_accounts_follow(struct sprof_accounts *accounts, const struct sprof_target *target,
                           const sprof_cpu_list *cpus);

/* Follows a process that the target started, until its time passes to the parent that reaps it. */
bool sprof_accounts_add_child(struct sprof_accounts *accounts, int32_t pid);

/* Reads the tasks that the user gave, or the cgroup. Call it now and then, since what has gone
 * counts as last read. */
void sprof_accounts_glance(struct sprof_accounts *accounts);

/* Appends the ids that it follows. False when memory runs out. */
bool sprof_accounts_list(const struct sprof_accounts *accounts, sprof_id_list *ids);

/* Reads all, and returns the sum so far. */
struct sprof_cpu_use sprof_accounts_update(struct sprof_accounts *accounts);

void sprof_accounts_clear(struct sprof_accounts *accounts);

#endif
