#include "step/roster.h"

#include "procfs/procfs.h"
#include "support/clock.h"
#include "support/map.h"

#define SCAN_INTERVAL_NS (20 * SPROF_NS_PER_MS)
#define SPARE_PARENT_NS SPROF_NS_PER_S

enum {
    REST_FOR_EACH_SCAN = 20 /* times as long as it took, for targets with many threads */
};

struct scan {
    const struct sprof_roster *old;
    struct sprof_roster fresh;
    sprof_id_list pids; /* found so far */
    struct sprof_map is_found;
};

static int compare_threads(const void *left, const void *right)
{
    const struct sprof_roster_thread *a = left;
    const struct sprof_roster_thread *b = right;
    return SPROF_COMPARE(a->tid, b->tid);
}

static bool still_exists(const struct sprof_roster_thread *thread, struct sprof_task_stat *state)
{
    return sprof_procfs_stat(thread->tid, true, state) && state->birth == thread->birth;
}

static bool add_process(struct scan *scan, int32_t pid)
{
    if (sprof_map_find(&scan->is_found, &pid, sizeof(pid)))
        return true;
    return sprof_map_put(&scan->is_found, &pid, sizeof(pid), NULL) &&
           sprof_vec_push(&scan->pids, pid);
}

static bool add_children(struct scan *scan, int32_t tid)
{
    char *children = sprof_procfs_read_thread(tid, "children");
    bool added = true;
    char *next = children;
    for (long pid; added && next && (pid = strtol(next, &next, 10)) > 0;)
        added = add_process(scan, (int32_t)pid);
    free(children);
    return added;
}

static bool add_thread(struct scan *scan, int32_t pid, int32_t tid)
{
    struct sprof_task_stat state;
    if (!sprof_procfs_stat(tid, true, &state))
        return true;
    struct sprof_roster_thread thread = {.pid = pid, .tid = tid, .birth = state.birth};
    const struct sprof_roster_thread *known =
        bsearch(&thread, scan->old->threads.items, scan->old->threads.count, sizeof(thread),
                compare_threads);
    if (known && known->birth == state.birth)
        thread = *known;
    thread.is_busy = state.is_running || state.use.user_ns > thread.seen_user_ns;
    thread.seen_user_ns = state.use.user_ns;
    return sprof_vec_push(&scan->fresh.threads, thread) && add_children(scan, tid);
}

static bool add_threads(struct scan *scan, int32_t pid)
{
    sprof_id_list tids = {0};
    bool added = true;
    if (sprof_procfs_threads(pid, &tids))
        for (size_t i = 0; added && i < tids.count; i++)
            added = add_thread(scan, pid, tids.items[i]);
    sprof_vec_free(&tids);
    return added;
}

/* Starts from every known process, so that one stays known when its parent ends. */
static bool find_threads(struct scan *scan)
{
    for (size_t i = 0; i < scan->old->threads.count; i++) {
        const struct sprof_roster_thread *thread = &scan->old->threads.items[i];
        struct sprof_task_stat state;
        if (thread->tid == thread->pid && still_exists(thread, &state) &&
            !add_process(scan, thread->pid))
            return false;
    }
    for (size_t i = 0; i < scan->pids.count; i++)
        if (!add_threads(scan, scan->pids.items[i]))
            return false;
    sprof_vec_sort(&scan->fresh.threads, compare_threads);
    return true;
}

/* Without the memory for a new list, the old one stays. */
static void rescan(struct sprof_roster *roster)
{
    uint64_t start_ns = sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    struct scan scan = {.old = roster, .is_found = SPROF_MAP_OF(bool)};
    if (find_threads(&scan)) {
        sprof_vec_free(&roster->threads);
        *roster = scan.fresh;
    } else {
        sprof_vec_free(&scan.fresh.threads);
    }
    sprof_vec_free(&scan.pids);
    sprof_map_clear(&scan.is_found);
    uint64_t rest_ns = REST_FOR_EACH_SCAN * (sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns);
    roster->scan_due_ns = sprof_clock_ns(CLOCK_MONOTONIC) + SPROF_MAX(SCAN_INTERVAL_NS, rest_ns);
}

bool sprof_roster_init(struct sprof_roster *roster, int32_t pid)
{
    *roster = (struct sprof_roster){0};
    struct sprof_task_stat state;
    return sprof_procfs_stat(pid, true, &state) &&
           sprof_vec_push(&roster->threads, (struct sprof_roster_thread){
                                                .pid = pid, .tid = pid, .birth = state.birth});
}

/* A thread that has just had a child may be about to fork the next. */
static bool is_spared(struct sprof_roster_thread *thread)
{
    uint64_t now_ns = sprof_clock_ns(CLOCK_MONOTONIC);
    if (sprof_task_could_wake_siblings(thread->tid))
        thread->spared_until_ns = now_ns + SPARE_PARENT_NS;
    return now_ns < thread->spared_until_ns;
}

struct sprof_roster_thread *sprof_roster_pick(struct sprof_roster *roster, size_t random)
{
    if (roster->threads.count > 0 && sprof_clock_ns(CLOCK_MONOTONIC) >= roster->scan_due_ns)
        rescan(roster);
    size_t busy_count = 0;
    for (size_t i = 0; i < roster->threads.count; i++)
        busy_count += roster->threads.items[i].is_busy;
    if (busy_count == 0)
        return NULL;
    size_t to_pass = random % busy_count;
    struct sprof_roster_thread *thread = roster->threads.items;
    while (!thread->is_busy || to_pass-- > 0)
        thread++;
    struct sprof_task_stat state;
    if (!still_exists(thread, &state) || !state.is_running ||
        state.use.user_ns <= thread->weighed_user_ns || is_spared(thread))
        return NULL;
    thread->seen_user_ns = state.use.user_ns;
    return thread;
}
