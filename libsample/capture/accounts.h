/* The user and kernel time that the scheduler has charged to the target during the recording. */
#ifndef SPROF_CAPTURE_ACCOUNTS_H
#define SPROF_CAPTURE_ACCOUNTS_H

#include "capture/procfs.h"

/* Zeroed, it follows nobody. */
struct sprof_accounts {
    SPROF_VEC(struct sprof_account) tasks;
};

/* These two are false when memory runs out. */

/* Follows a process or thread from now on. */
bool sprof_accounts_add_target(struct sprof_accounts *accounts, int32_t id, bool is_thread);

/* Follows a process that a target started, until its time passes to the parent that reaps it. */
bool sprof_accounts_add_child(struct sprof_accounts *accounts, int32_t pid);

/* The sum so far. Call it now and then, since a target that has gone counts as last read. */
struct sprof_cpu_use sprof_accounts_update(struct sprof_accounts *accounts);

void sprof_accounts_clear(struct sprof_accounts *accounts);

#endif
