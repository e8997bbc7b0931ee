#include "support/thread.h"

#include <sched.h>
#include <stdint.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SHORTEST_SLICE_NS 100000

/* Since Linux 6.12, a thread with a short slice preempts others. */
void sprof_ask_for_promptness(void)
{
    struct {
        uint32_t size, policy;
        uint64_t flags;
        int32_t nice;
        uint32_t priority;
        uint64_t runtime_ns, deadline_ns, period_ns;
    } schedule = {0};
    prctl(PR_SET_TIMERSLACK, 1UL);
    if (syscall(SYS_sched_getattr, 0, &schedule, sizeof(schedule), 0) != 0 ||
        schedule.policy != SCHED_OTHER)
        return;
    schedule.runtime_ns = SHORTEST_SLICE_NS;
    syscall(SYS_sched_setattr, 0, &schedule, 0);
}
