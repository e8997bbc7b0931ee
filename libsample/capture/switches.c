#include "capture/switches.h"

#include <math.h>

#include "support/clock.h"

#define LONGEST_INTERVAL_NS (500 * SPROF_NS_PER_MS)

/* A switch costs up to 7 µs more, so these stand for about 1% of the target's time, and of a CPU.
 */
static const double SHORT_SLICE_NS = 700000;
static const double MANY_A_SECOND = 1400;
static const double LEAST_SLICES = 20;

void sprof_switches_suggest(struct sprof_switches *switches, int32_t tid)
{
    if (tid <= 0 || switches->suggested_count == SPROF_WATCHED_THREADS)
        return;
    for (size_t i = 0; i < switches->suggested_count; i++)
        if (switches->suggested[i] == tid)
            return;
    switches->suggested[switches->suggested_count++] = tid;
}

/* The threads that are watched already were read a moment ago. */
static void watch_suggested(struct sprof_switches *switches)
{
    struct sprof_switches next = *switches;
    next.watched_count = 0;
    for (size_t i = 0; i < switches->suggested_count; i++) {
        struct sprof_watched_thread thread = {.tid = switches->suggested[i]};
        bool is_read = false;
        for (size_t old = 0; old < switches->watched_count && !is_read; old++) {
            is_read = switches->watched[old].tid == thread.tid;
            thread.stat = switches->watched[old].stat;
        }
        if (is_read || sprof_procfs_schedule_stat(thread.tid, &thread.stat))
            next.watched[next.watched_count++] = thread;
    }
    /* A thread that is mostly in the kernel may have had no sample meanwhile. */
    if (next.watched_count > 0)
        *switches = next;
    switches->suggested_count = 0;
}

uint64_t sprof_switches_interval_ns(const struct sprof_switches *switches, uint64_t now_ns)
{
    return SPROF_MIN((now_ns - switches->first_look_ns) / 4, LONGEST_INTERVAL_NS);
}

bool sprof_switches_are_many(struct sprof_switches *switches, uint64_t now_ns, double busy_cpus)
{
    if (switches->first_look_ns == 0)
        switches->first_look_ns = now_ns;
    uint64_t elapsed_ns = now_ns - switches->looked_ns;
    if (elapsed_ns < sprof_switches_interval_ns(switches, now_ns))
        return false;
    switches->looked_ns = now_ns;

    double run_ns = 0;
    double slices = 0;
    for (size_t i = 0; i < switches->watched_count; i++) {
        struct sprof_watched_thread *thread = &switches->watched[i];
        struct sprof_schedule_stat before = thread->stat;
        if (!sprof_procfs_schedule_stat(thread->tid, &thread->stat) ||
            thread->stat.slices < before.slices || thread->stat.run_ns < before.run_ns)
            continue;
        run_ns += (double)(thread->stat.run_ns - before.run_ns);
        slices += (double)(thread->stat.slices - before.slices);
    }
    watch_suggested(switches);
    if (slices < LEAST_SLICES || run_ns > slices * SHORT_SLICE_NS)
        return false;
    switches->slice_ns = run_ns / slices;
    double of_watched = slices * SPROF_NS_PER_S / (double)elapsed_ns;
    double of_target = busy_cpus * SPROF_NS_PER_S * slices / fmax(run_ns, 1);
    return fmax(of_watched, of_target) >= MANY_A_SECOND;
}
