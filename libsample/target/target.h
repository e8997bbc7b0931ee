/* Whom to sample. */
#ifndef SPROF_TARGET_TARGET_H
#define SPROF_TARGET_TARGET_H

#include "procfs/procfs.h"
#include "sprof/recorder.h"
#include "support/map.h"
#include "target/launch.h"

enum sprof_target_kind {
    SPROF_TARGET_COMMAND,
    SPROF_TARGET_PROCESSES,
    SPROF_TARGET_THREADS,
    SPROF_TARGET_CGROUP,
    SPROF_TARGET_EVERYTHING,
};

/* Zeroed, it is empty. */
struct sprof_target {
    enum sprof_target_kind kind;
    /* The target itself, or a command that only sets how long the recording lasts; or NULL. */
    const struct sprof_launch *launch;
    sprof_id_list pids; /* distinct; those that the user gave come first */
    size_t given_count;
    sprof_id_list tids;  /* distinct; only for single threads */
    size_t thread_count; /* of the processes, when they were found */
    char *cgroup;        /* its folder */
    bool takes_descendants;
    struct sprof_map family; /* the set of `pids`, and of descendants that were left out */
};

enum sprof_target_kind sprof_target_kind_of(const struct sprof_record_options *options);

/* True for a cgroup and for every process. */
static inline bool sprof_target_is_wide(enum sprof_target_kind kind)
{
    return kind == SPROF_TARGET_CGROUP || kind == SPROF_TARGET_EVERYTHING;
}

/* False when the options that say what to sample contradict each other. */
bool sprof_target_check(const struct sprof_record_options *options, struct sprof_error *error);

/* Looks up what the options name. An id that has ended gets a note, unless all have. Clear the
 * target whatever the result. */
bool sprof_target_find(struct sprof_target *target, const struct sprof_record_options *options,
                       const struct sprof_launch *launch, struct sprof_run *run,
                       struct sprof_error *error);

/* Adds the processes that descend from the target's at this moment, if it takes them, or those that
 * are in its cgroup. Never sprof or its children. */
bool sprof_target_add_newcomers(struct sprof_target *target, struct sprof_run *run,
                                struct sprof_error *error);

/* For a descendant that sprof may not attach to. False when memory runs out. */
bool sprof_note_forbidden_descendant(struct sprof_run *run);

/* Appends a process's threads. One that has gone is no error. */
bool sprof_list_threads(int32_t pid, sprof_id_list *tids, struct sprof_error *error);

/* Appends those of `online` that any thread of the processes may run on. */
bool sprof_usable_cpus(const sprof_id_list *pids, const sprof_cpu_list *online,
                       sprof_cpu_list *usable, struct sprof_error *error);

/* Watches the processes for a moment, and says how many CPUs they kept busy. */
double sprof_target_measure_load(const struct sprof_target *target);

void sprof_target_clear(struct sprof_target *target);

#endif
