#include "counter/cpu_rings.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "event/attr.h"
#include "support/units.h"

enum {
    /* Room for a burst of mappings and forks, however slow the sampling. */
    MIN_WANTED_SIZE = 2 << 20,
    MIN_SIZE = 64 << 10,
    MAX_SIZE = 16 << 20,
    /* A probe has no rate, and its point is to miss no call. */
    MAX_SIZE_FOR_PROBES = 64 << 20,
    MAX_TOTAL_SIZE = 256 << 20,
    /* A ring should outlast a stall of the recorder of a second divided by this. */
    FILLS_A_SECOND = 4,
    /* How long the recorder may have to wait for a CPU once it is woken. */
    WAKE_UP_DELAY_MS = 150,
    MAX_WAKE_UP_FILL = 4 << 20,
    /* With less, samples are lost whenever the recorder has to wait for a CPU. */
    NOTABLE_HOLD_MS = 40
};

static size_t page_size(void)
{
    return (size_t)sysconf(_SC_PAGESIZE);
}

/* The BPF program's copies vary, so they count as deep ones. */
static uint64_t bytes_a_second(const struct sprof_plan *plan, const struct sprof_setup *setup)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < plan->events.count; i += sprof_event_part_count(&plan->events, i)) {
        struct perf_event_attr attr = plan->events.items[i].attr;
        if (attr.sample_stack_user != 0 && setup->copies_by_bpf)
            attr.sample_stack_user = SPROF_MIN(setup->largest_copy_size, SPROF_MAX_STACK_COPY);
        bytes += sprof_attr_sample_size(&attr) * plan->events.items[i].rate_hz;
    }
    return bytes;
}

static uint64_t wanted_size(uint64_t bytes_a_second, size_t cpu_count, uint64_t most)
{
    uint64_t enough = SPROF_MAX(bytes_a_second / FILLS_A_SECOND, MIN_WANTED_SIZE);
    uint64_t size = MIN_SIZE;
    while (size < enough && size < most && 2 * size * cpu_count <= MAX_TOTAL_SIZE)
        size *= 2;
    return size;
}

/* Waking with cold caches is costly, so the recorder sleeps for as long as is safe. */
static uint32_t wake_up_fill(uint64_t bytes_a_second, uint64_t size)
{
    bool half_outlasts_delay = size / 2 >= bytes_a_second * WAKE_UP_DELAY_MS / 1000;
    return (uint32_t)SPROF_MIN(half_outlasts_delay ? size / 2 : size / 3, MAX_WAKE_UP_FILL);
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

static int add_rings(struct sprof_cpu_rings *rings, const struct sprof_plan *plan)
{
    const sprof_cpu_list *cpus = &plan->cpus;
    if (!sprof_vec_reserve(&rings->rings, cpus->count) ||
        !sprof_vec_reserve(&rings->fds, cpus->count))
        return ENOMEM;
    int error_number = 0;
    for (size_t i = 0; i < cpus->count && error_number == 0; i++)
        error_number =
            add_ring(rings, plan->pmus.system, cpus->items[i], rings->size, rings->wake_up_fill);
    return error_number;
}

bool sprof_cpu_rings_open(struct sprof_cpu_rings *rings, const struct sprof_plan *plan,
                          const struct sprof_setup *setup, struct sprof_error *error)
{
    uint64_t flow = bytes_a_second(plan, setup);
    rings->wanted_size =
        wanted_size(flow, plan->cpus.count,
                    sprof_setup_probe_count(setup) > 0 ? MAX_SIZE_FOR_PROBES : MAX_SIZE);
    for (rings->size = rings->wanted_size;; rings->size /= 2) {
        rings->wake_up_fill = wake_up_fill(flow, rings->size);
        int failure = add_rings(rings, plan);
        if (failure == 0)
            return true;
        sprof_cpu_rings_close(rings);
        if (failure != EPERM && failure != ENOMEM)
            return sprof_fail(error, "cannot set up the sample buffers: %s", strerror(failure));
        if (rings->size == MIN_SIZE)
            return sprof_fail(error, "cannot lock memory for the sample buffers. Raise ulimit -l, "
                                     "end this user's other recordings, or add CAP_IPC_LOCK.");
    }
}

bool sprof_cpu_rings_judge(const struct sprof_cpu_rings *rings, const struct sprof_plan *plan,
                           const struct sprof_setup *setup, struct sprof_run *run)
{
    uint64_t size = rings->size;
    uint64_t held_ms = size * 1000 / SPROF_MAX(bytes_a_second(plan, setup), 1);
    return held_ms >= NOTABLE_HOLD_MS || size == rings->wanted_size ||
           sprof_run_note(run,
                          "locked memory allows sample buffers of only %s a CPU, which hold %u ms; "
                          "if samples are lost or stacks cut, raise ulimit -l",
                          sprof_format_size(size).text, (unsigned)held_ms);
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
