#include "target/namespaces.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "procfs/procfs.h"
#include "support/clock.h"

/* Fixed by the kernel. */
#define FIRST_PID_NAMESPACE_INODE 0xEFFFFFFCU

bool sprof_check_own_procfs(struct sprof_error *error)
{
    char *status = sprof_procfs_read(SPROF_PROCFS_SELF, "status");
    if (!status && errno == ENOMEM)
        return sprof_out_of_memory(error);
    /* One id for each namespace, from that of /proc down to sprof's. */
    char *ids = sprof_procfs_field(status, "\nNSpid:");
    bool is_own = status && (!ids || (strtol(ids, &ids, 10) == getpid() && *ids == '\n'));
    free(status);
    return is_own || sprof_fail(error, "/proc is missing or shows another PID namespace. Mount "
                                       "this one's, as unshare --mount-proc and nsenter -m do.");
}

bool sprof_is_in_pid_namespace(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino != FIRST_PID_NAMESPACE_INODE;
}

uint64_t sprof_clock_offset_ns(void)
{
    char *offsets = sprof_procfs_read(SPROF_PROCFS_SELF, "timens_offsets");
    char *field = sprof_procfs_field(offsets, "monotonic");
    uint64_t offset_ns = 0;
    if (field) {
        offset_ns = (uint64_t)strtoll(field, &field, 10) * SPROF_NS_PER_S;
        offset_ns += strtoull(field, NULL, 10);
    }
    free(offsets);
    return offset_ns;
}
