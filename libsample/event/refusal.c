#include "event/refusal.h"

#include <errno.h>
#include <string.h>

#include "event/tracefs.h"
#include "event/uprobe.h"

enum {
    PARANOID_USER_ONLY = 2
};

bool sprof_errno_is_no_counter(int error_number)
{
    return error_number == ENOENT || error_number == ENXIO || error_number == ENODEV ||
           error_number == EOPNOTSUPP;
}

static const char *privilege_cause(const struct sprof_system *system,
                                   const struct perf_event_attr *attr)
{
    long paranoid = sprof_system_number(system, SPROF_SYSCTL("paranoid"), PARANOID_USER_ONLY);
    if (paranoid > PARANOID_USER_ONLY)
        return "kernel.perf_event_paranoid forbids all profiling by ordinary users. Run as root, "
               "or set sysctl kernel.perf_event_paranoid=2.";
    if (!attr->exclude_kernel && paranoid == PARANOID_USER_ONLY)
        return "it needs kernel-mode sampling, which takes " SPROF_KERNEL_REMEDY ".";
    return "a security policy (SELinux or AppArmor?) denies it. Allow perf events for sprof.";
}

bool sprof_has_counters(const struct sprof_system *system)
{
    const struct perf_event_attr cycles = {.type = PERF_TYPE_HARDWARE,
                                           .size = sizeof(cycles),
                                           .config = PERF_COUNT_HW_CPU_CYCLES,
                                           .exclude_kernel = 1,
                                           .exclude_hv = 1};
    return !sprof_errno_is_no_counter(sprof_system_try(system, cycles, SPROF_ANY_CPU));
}

static const char *refusal_cause(const struct sprof_system *system,
                                 const struct perf_event_attr *attr, int error_number)
{
    if (sprof_event_is_probe(attr))
        return sprof_uprobe_refusal_cause(error_number);
    const char *obstacle =
        attr->type == PERF_TYPE_TRACEPOINT ? sprof_tracefs_obstacle(system) : NULL;
    if (obstacle)
        return obstacle;
    switch (error_number) {
    case EACCES:
        return privilege_cause(system, attr);
    case EPERM:
        return "perf_event_open is blocked, probably by a container's seccomp filter. Allow that "
               "call, or add CAP_PERFMON.";
    case ENOSYS:
        return "this kernel or sandbox has no perf_event_open. Allow that call in the seccomp "
               "filter, or use a kernel with CONFIG_PERF_EVENTS.";
    case ENOENT:
    case ENXIO:
    case ENODEV:
        return sprof_has_counters(system)
                   ? "this CPU has no counter for it. Run sprof list to see what it has."
                   : SPROF_NO_COUNTERS ". Try -e cpu-clock, or run sprof doctor.";
    case EOPNOTSUPP:
        return "this machine's counters cannot sample it. Try -e cpu-clock.";
    case EINVAL:
        return "the kernel rejects its settings. Try a longer period, or another event.";
    case EBUSY:
        return "another program holds the counters. Stop it, or try -e cpu-clock.";
    default:
        return strerror(error_number);
    }
}

void sprof_explain_refusal(const struct sprof_system *system,
                           const struct sprof_event_request *request, int error_number,
                           struct sprof_error *error)
{
    sprof_error_set(error, "cannot sample %s: %s", request->name,
                    refusal_cause(system, &request->attr, error_number));
}

const char *sprof_counting_refusal_cause(const struct sprof_system *system,
                                         const struct sprof_event_request *request)
{
    const struct perf_event_attr *attr = &request->attr;
    int error_number = request->refusal;
    if (error_number == EACCES && !attr->exclude_kernel && !request->is_probe &&
        sprof_system_number(system, SPROF_SYSCTL("paranoid"), 0) == PARANOID_USER_ONLY)
        return "that takes kernel mode, and so " SPROF_KERNEL_REMEDY;
    if (!sprof_event_uses_counter(attr))
        return refusal_cause(system, attr, error_number);
    if (sprof_errno_is_no_counter(error_number))
        return sprof_has_counters(system) ? "this CPU has no such counter" : SPROF_NO_COUNTERS;
    if (error_number == EINVAL)
        return "the kernel rejects the settings, as for an event that only counts whole CPUs";
    return error_number == EBUSY ? "another program holds the counters"
                                 : refusal_cause(system, attr, error_number);
}

const char *sprof_branch_refusal_cause(uint64_t filter, int error_number)
{
    if (error_number == EACCES)
        return "kernel and hypervisor branches take " SPROF_KERNEL_REMEDY;
    if (error_number == EBUSY)
        return "another tracer or profiler holds the branch hardware";
    if (filter & PERF_SAMPLE_BRANCH_CALL_STACK)
        return "only Intel's LBR since Haswell keeps call stacks, and most VMs hide it";
    if ((filter & ~(uint64_t)PERF_SAMPLE_BRANCH_PLM_ALL) != PERF_SAMPLE_BRANCH_ANY)
        return "this machine has no branch hardware with that filter";
    return "this machine offers no LBR or the like for it (most VMs hide it)";
}

void sprof_explain_target_refusal(const char *event_name, int32_t tid, int cpu, int error_number,
                                  struct sprof_error *error)
{
    if (error_number == EACCES || error_number == EPERM)
        sprof_error_set(error,
                        "cannot attach to %d: it is another user's, or not dumpable. Run as its "
                        "user, or with CAP_SYS_PTRACE.",
                        tid);
    else if (error_number == EMFILE)
        sprof_error_set(error,
                        "cannot sample %d: out of descriptors, of which each thread takes one for "
                        "each event and CPU. Raise ulimit -Hn, or use --scope cpu.",
                        tid);
    else
        sprof_error_set(error, "cannot sample %s of %d on CPU %d: %s", event_name, tid, cpu,
                        strerror(error_number));
}

void sprof_explain_cpu_refusal(const char *event_name, int cpu, int error_number,
                               struct sprof_error *error)
{
    if (error_number == EACCES || error_number == EPERM)
        sprof_error_set(error, "cannot sample whole CPUs: that takes " SPROF_CPU_SCOPE_REMEDY
                               ". A command or -p, with --scope thread, does not.");
    else
        sprof_error_set(error, "cannot sample %s on CPU %d: %s%s", event_name, cpu,
                        strerror(error_number),
                        error_number == EMFILE ? ". Raise ulimit -Hn." : "");
}

void sprof_explain_cgroup_refusal(const char *folder, int error_number, struct sprof_error *error)
{
    const char *cause = strerror(error_number);
    if (error_number == ENOENT || error_number == EBADF)
        cause = "perf events do not reach it. Enable any controller in its parent's "
                "cgroup.subtree_control, or name it in version 1's perf_event hierarchy.";
    else if (error_number == EINVAL)
        cause = "this kernel lacks CONFIG_CGROUP_PERF. Use -p or -a.";
    sprof_error_set(error, "cannot sample the cgroup %s: %s", folder, cause);
}
