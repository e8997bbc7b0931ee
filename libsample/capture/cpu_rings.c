#include "capture/cpu_rings.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "event/attr.h"
#include "support/units.h"

enum {
    /* Room for a burst of mappings and forks, however slow the sampling. */
    MIN_WANTED_SIZE = 2 << 20,
    MIN_SIZE = 64 << 10,
    MAX_SIZE = 16 << 20,
    MAX_TOTAL_SIZE = 256 << 20,
    /* A ring should outlast a stall of the recorder of a second divided by this. */
    FILLS_A_SECOND = 4,
    /* How long the recorder may have to wait for a CPU once it is woken. */
    WAKE_UP_DELAY_MS = 150,
    /* Rings that are this much smaller than wanted get a note. */
    NOTABLE_SHRINKAGE = 16
};

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

static uint64_t bytes_a_second(const struct sprof_plan *plan)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < plan->events.count; i++) {
        const struct perf_event_attr *attr = &plan->events.items[i].attr;
        bytes += sprof_attr_sample_size(attr) * plan->events.items[i].rate_hz;
    }
    return bytes;
}

static uint64_t wanted_size(const struct sprof_plan *plan)
{
    uint64_t enough = SPROF_MAX(bytes_a_second(plan) / FILLS_A_SECOND, MIN_WANTED_SIZE);
    uint64_t size = MIN_SIZE;
    while (size < enough && size < MAX_SIZE && 2 * size * plan->cpus.count <= MAX_TOTAL_SIZE)
        size *= 2;
    return size;
}

/* Waking with cold caches is costly, so the recorder sleeps for as long as is safe. */
static uint32_t wake_up_fill(const struct sprof_plan *plan, uint64_t size)
{
    bool half_outlasts_delay = size / 2 >= bytes_a_second(plan) * WAKE_UP_DELAY_MS / 1000;
    return (uint32_t)(half_outlasts_delay ? size / 2 : size / 3);
}

/* These two return 0 or the errno, and leave what they opened for sprof_cpu_rings_close. */

static int add_ring(struct sprof_cpu_rings *rings, const struct sprof_system *system, int cpu,
                    uint64_t size, uint32_t wake_up_at)
{
    struct perf_event_attr attr = sprof_attr_placeholder();
    attr.disabled = 1;
    attr.watermark = 1;
    attr.wakeup_watermark = wake_up_at;
    int fd = system->open_event(system->context, &attr, SPROF_THIS_THREAD, cpu);
    if (fd < 0)
        return -fd;
    rings->fds.items[rings->fds.count++] = fd;

    void *memory = mmap(NULL, page_size() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (memory == MAP_FAILED)
        return errno;
    struct sprof_ring *ring = &rings->rings.items[rings->rings.count++];
    return sprof_ring_init(ring, memory, (uint8_t *)memory + page_size(), size) ? 0 : ENOMEM;
}

static int add_rings(struct sprof_cpu_rings *rings, const struct sprof_system *system,
                     const struct sprof_plan *plan, uint64_t size)
{
    const sprof_cpu_list *cpus = &plan->cpus;
    if (!sprof_vec_reserve(&rings->rings, cpus->count) ||
        !sprof_vec_reserve(&rings->fds, cpus->count))
        return ENOMEM;
    int error_number = 0;
    for (size_t i = 0; i < cpus->count && error_number == 0; i++)
        error_number = add_ring(rings, system, cpus->items[i], size, wake_up_fill(plan, size));
    return error_number;
}

bool sprof_cpu_rings_open(struct sprof_cpu_rings *rings, const struct sprof_system *system,
                          const struct sprof_plan *plan, struct sprof_run *run,
                          struct sprof_error *error)
{
    uint64_t wanted = wanted_size(plan);
    uint64_t size = wanted;
    for (int failure; (failure = add_rings(rings, system, plan, size)) != 0; size /= 2) {
        sprof_cpu_rings_close(rings);
        if (failure != EPERM && failure != ENOMEM)
            return sprof_fail(error, "cannot set up the sample buffers: %s", strerror(failure));
        if (size == MIN_SIZE)
            return sprof_fail(error, "cannot lock memory for the sample buffers. Raise ulimit -l, "
                                     "end this user's other recordings, or add CAP_IPC_LOCK.");
    }
    return size * NOTABLE_SHRINKAGE > wanted ||
           sprof_run_note(run,
                          "locked memory allows sample buffers of only %s a CPU; if samples are "
                          "lost, raise ulimit -l",
                          sprof_format_size(size).text) ||
           sprof_out_of_memory(error);
}

void sprof_cpu_rings_close(struct sprof_cpu_rings *rings)
{
    for (size_t i = 0; i < rings->rings.count; i++) {
        struct sprof_ring *ring = &rings->rings.items[i];
        munmap(ring->control, page_size() + ring->size);
        sprof_ring_clear(ring);
    }
    for (size_t i = 0; i < rings->fds.count; i++)
        close(rings->fds.items[i]);
    sprof_vec_free(&rings->rings);
    sprof_vec_free(&rings->fds);
}

int sprof_cpu_rings_connect(const struct sprof_cpu_rings *rings, size_t index, int fd)
{
    if (fd < 0 || ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, rings->fds.items[index]) == 0)
        return fd;
    int error_number = errno;
    close(fd);
    return -error_number;
}
