#include "host/prober.h"

#include <stdatomic.h>

#include "procfs/procfs.h"
#include "support/clock.h"
#include "support/thread.h"

#define ROUND_INTERVAL_NS (50 * SPROF_NS_PER_MS)

enum {
    MAX_HOLES = 256,
    /* Listing a process's mappings holds up its changes to them, so each listing earns a rest. */
    REST_PER_LISTING_TIME = 50
};

struct requests {
    SPROF_VEC(struct sprof_stack_hole) holes;
    sprof_id_list pids;
};

/* Once there is a thread, it is the thread that frees this. */
struct sprof_prober {
    bool has_thread;
    pthread_mutex_t lock; /* never held across a read of the target */
    pthread_cond_t wake;
    struct requests waiting;
    atomic_bool is_dismissed;
    uint64_t listing_ns; /* the thread's own: the CPU time of this round's listings */
};

static void clear_requests(struct requests *requests)
{
    sprof_vec_free(&requests->holes);
    sprof_vec_free(&requests->pids);
}

static void free_prober(struct sprof_prober *prober)
{
    clear_requests(&prober->waiting);
    pthread_cond_destroy(&prober->wake);
    pthread_mutex_destroy(&prober->lock);
    free(prober);
}

static bool open_pages(struct sprof_prober *prober, struct sprof_stack_pages *pages, int32_t tid)
{
    uint64_t began_ns = sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    bool is_open = sprof_stack_pages_open(pages, tid);
    prober->listing_ns += sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID) - began_ns;
    return is_open;
}

static void probe_process(struct sprof_prober *prober, int32_t pid)
{
    sprof_id_list tids = {0};
    if (!sprof_procfs_threads(pid, &tids) || tids.count == 0) {
        sprof_vec_free(&tids);
        return;
    }
    /* A main thread that has exited has no memory to show. */
    struct sprof_stack_pages pages;
    bool is_open = open_pages(prober, &pages, pid);
    if (!is_open && tids.count > 1) {
        sprof_stack_pages_close(&pages);
        is_open = open_pages(prober, &pages, tids.items[1]);
    }
    for (size_t i = 0; is_open && i < tids.count && !prober->is_dismissed; i++)
        sprof_map_in_waiting_stack(&pages, tids.items[i]);
    sprof_stack_pages_close(&pages);
    sprof_vec_free(&tids);
}

/* Those of the first hole's process, which it takes off the list. */
static void probe_holes(struct sprof_prober *prober, struct requests *requests)
{
    const struct sprof_stack_hole first = requests->holes.items[0];
    struct sprof_stack_pages pages;
    bool is_open = open_pages(prober, &pages, first.tid);
    size_t kept = 0;
    for (size_t i = 0; i < requests->holes.count; i++) {
        const struct sprof_stack_hole *hole = &requests->holes.items[i];
        /* When that thread has ended, the next one may still serve. */
        if (is_open ? hole->pid != first.pid : hole->tid != first.tid)
            requests->holes.items[kept++] = *hole;
        else if (is_open && !prober->is_dismissed)
            sprof_map_in_hole(&pages, hole);
    }
    requests->holes.count = kept;
    sprof_stack_pages_close(&pages);
}

/* Rests, then waits for requests. False when dismissed. */
static bool await_round(struct sprof_prober *prober, uint64_t rest_ns, struct requests *requests)
{
    uint64_t due_ns = sprof_clock_ns(CLOCK_MONOTONIC) + rest_ns;
    const struct timespec due = {(time_t)(due_ns / SPROF_NS_PER_S),
                                 (long)(due_ns % SPROF_NS_PER_S)};
    pthread_mutex_lock(&prober->lock);
    while (!prober->is_dismissed && sprof_clock_ns(CLOCK_MONOTONIC) < due_ns)
        pthread_cond_clockwait(&prober->wake, &prober->lock, CLOCK_MONOTONIC, &due);
    while (!prober->is_dismissed && prober->waiting.holes.count + prober->waiting.pids.count == 0)
        pthread_cond_wait(&prober->wake, &prober->lock);
    bool carries_on = !prober->is_dismissed;
    if (carries_on) {
        *requests = prober->waiting;
        prober->waiting = (struct requests){0};
    }
    pthread_mutex_unlock(&prober->lock);
    return carries_on;
}

static void *work(void *context)
{
    struct sprof_prober *prober = context;
    struct requests requests;
    for (uint64_t rest_ns = 0; await_round(prober, rest_ns, &requests);) {
        for (size_t i = 0; i < requests.pids.count && !prober->is_dismissed; i++)
            probe_process(prober, requests.pids.items[i]);
        /* Attaching happens once, and must not put off the holes that it has left. */
        prober->listing_ns = 0;
        while (requests.holes.count > 0 && !prober->is_dismissed)
            probe_holes(prober, &requests);
        clear_requests(&requests);
        rest_ns = SPROF_MAX(ROUND_INTERVAL_NS, REST_PER_LISTING_TIME * prober->listing_ns);
    }
    free_prober(prober);
    return NULL;
}

struct sprof_prober *sprof_prober_new(void)
{
    struct sprof_prober *prober = malloc(sizeof(*prober));
    if (prober)
        *prober = (struct sprof_prober){.lock = PTHREAD_MUTEX_INITIALIZER,
                                        .wake = PTHREAD_COND_INITIALIZER};
    return prober;
}

static void wake_thread(struct sprof_prober *prober)
{
    pthread_t thread;
    if (!prober->has_thread && sprof_start_thread(&thread, work, prober) == 0) {
        prober->has_thread = true;
        pthread_detach(thread);
    }
    pthread_cond_signal(&prober->wake);
}

static bool is_waiting(const struct requests *waiting, const struct sprof_stack_hole *hole)
{
    for (size_t i = waiting->holes.count; i-- > 0;) {
        const struct sprof_stack_hole *other = &waiting->holes.items[i];
        if (other->tid == hole->tid && other->start == hole->start &&
            other->missed_slot == hole->missed_slot)
            return true;
    }
    return false;
}

void sprof_prober_add_hole(struct sprof_prober *prober, struct sprof_stack_hole hole)
{
    struct requests *waiting = &prober->waiting;
    pthread_mutex_lock(&prober->lock);
    bool is_first = waiting->holes.count < MAX_HOLES && !is_waiting(waiting, &hole) &&
                    sprof_vec_push(&waiting->holes, hole) && waiting->holes.count == 1;
    pthread_mutex_unlock(&prober->lock);
    if (is_first)
        wake_thread(prober);
}

void sprof_prober_add_process(struct sprof_prober *prober, int32_t pid)
{
    pthread_mutex_lock(&prober->lock);
    bool is_added = sprof_vec_push(&prober->waiting.pids, pid);
    pthread_mutex_unlock(&prober->lock);
    if (is_added)
        wake_thread(prober);
}

void sprof_prober_dismiss(struct sprof_prober *prober)
{
    if (!prober)
        return;
    if (!prober->has_thread) {
        free_prober(prober);
        return;
    }
    pthread_mutex_lock(&prober->lock);
    prober->is_dismissed = true;
    pthread_cond_signal(&prober->wake);
    pthread_mutex_unlock(&prober->lock);
}
