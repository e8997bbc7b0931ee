#include "step/task_state.h"

#include <signal.h>
#include <stdlib.h>

uint64_t sprof_task_charged_ns(int32_t tid)
{
    char *times = sprof_procfs_read_thread(tid, "schedstat");
    uint64_t charged_ns = times ? strtoull(times, NULL, 10) : 0;
    free(times);
    return charged_ns;
}

static bool take_set(char *status, const char *key, uint64_t *set)
{
    const char *field = sprof_procfs_field(status, key);
    if (field)
        *set = strtoull(field, NULL, 16);
    return field != NULL;
}

bool sprof_task_signals_read(int32_t tid, struct sprof_task_signals *signals)
{
    char *status = sprof_procfs_read_thread(tid, "status");
    bool found = take_set(status, "\nSigPnd:", &signals->pending) &&
                 take_set(status, "\nShdPnd:", &signals->pending_for_process) &&
                 take_set(status, "\nSigIgn:", &signals->ignored) &&
                 take_set(status, "\nSigCgt:", &signals->caught);
    free(status);
    return found;
}

bool sprof_task_could_wake_siblings(int32_t tid)
{
    char *children = sprof_procfs_read_thread(tid, "children");
    bool has_children = children && children[0] != '\0';
    free(children);
    struct sprof_task_stat state;
    struct sprof_task_signals signals;
    return has_children && sprof_procfs_stat(tid, true, &state) && state.has_siblings &&
           sprof_task_signals_read(tid, &signals) && !(signals.caught & sprof_signal_bit(SIGCHLD));
}
