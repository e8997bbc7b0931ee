/* All that event set-up asks of the kernel. Tests put a model of another machine in its place. */
#ifndef SPROF_EVENT_SYSTEM_H
#define SPROF_EVENT_SYSTEM_H

#include <linux/perf_event.h>
#include <stdint.h>

#include "support/vec.h"

#define SPROF_THIS_THREAD 0
#define SPROF_ANY_CPU (-1)
#define SPROF_NO_LEADER (-1)
#define SPROF_ONLINE_CPUS "/sys/devices/system/cpu/online"
#define SPROF_SYSCTL(name) "/proc/sys/kernel/perf_event_" name

struct sprof_rehearsal_result {
    uint64_t count;
    uint64_t running_ns;
};

struct sprof_system {
    void *context;
    /* A descriptor, or minus the errno. */
    int (*open_event)(void *context, const struct perf_event_attr *attr, int32_t tid, int cpu);
    void (*close_event)(void *context, int fd);
    /* A file of /sys or /proc/sys, for the caller to free. NULL when it cannot be read. */
    char *(*read_text)(void *context, const char *path);
    /* Likewise the names in a folder, in order, each followed by a newline. */
    char *(*list_folder)(void *context, const char *path);
    /* Keeps `cpu` busy for about `length_ns` under an event on sprof itself. 0, or the errno. */
    int (*rehearse)(void *context, const struct perf_event_attr *attr, int cpu, uint64_t length_ns,
                    struct sprof_rehearsal_result *reading);
    /* As open_event, in the group of a leader. */
    int (*open_member)(void *context, const struct perf_event_attr *attr, int32_t tid, int cpu,
                       int leader_fd);
};

extern const struct sprof_system sprof_this_system;

long sprof_system_number(const struct sprof_system *system, const char *path, long otherwise);

typedef SPROF_VEC(int) sprof_cpu_list;

/* Appends those that a file lists to `cpus`, which the caller frees whatever the result. */
bool sprof_system_cpus(const struct sprof_system *system, const char *path, sprof_cpu_list *cpus);

/* Tries an attr on sprof itself, disabled. 0, or the errno. */
int sprof_system_try(const struct sprof_system *system, struct perf_event_attr attr, int cpu);

#endif
