#include "event/uprobe.h"

#include <errno.h>

struct perf_event_attr sprof_uprobe_attr(const struct sprof_pmus *pmus, const char *path,
                                         uint64_t offset)
{
    struct sprof_pmu pmu;
    return (struct perf_event_attr){.type = sprof_pmus_find(pmus, "uprobe", &pmu) ? pmu.type : 0,
                                    .size = sizeof(struct perf_event_attr),
                                    .disabled = 1,
                                    .uprobe_path = (uintptr_t)path,
                                    .probe_offset = offset};
}

int sprof_try_uprobes(const struct sprof_pmus *pmus)
{
    /* The kernel checks the user's rights before it misses the path. */
    struct perf_event_attr attr = sprof_uprobe_attr(pmus, NULL, 0);
    int error_number = attr.type ? sprof_system_try(pmus->system, attr, SPROF_ANY_CPU) : ENOENT;
    return error_number == EINVAL ? 0 : error_number;
}

const char *sprof_uprobe_refusal_cause(int error_number)
{
    return error_number == ENOENT
               ? "this kernel has no uprobes (CONFIG_UPROBE_EVENTS)."
               : "probes take root, or CAP_SYS_ADMIN with CAP_SYS_PTRACE, and no seccomp filter "
                 "against perf events.";
}
