#include "wall/poller.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "support/random.h"
#include "support/thread.h"

#define DORMANT_AFTER_NS (250 * SPROF_NS_PER_MS)
#define LONGEST_FREE_SPAN_NS (250 * SPROF_NS_PER_MS)
#define LONGEST_FREE_TICK_NS (16 * SPROF_NS_PER_MS)
#define LONGEST_CATCHING_UP_NS SPROF_NS_PER_MS
#define USUAL_EXEC_NS (10 * SPROF_NS_PER_MS)

/* Shares of a CPU. */
static const double ACTIVE_COST = 0.04;
static const double DORMANT_COST = 0.004;
static const double MEMORY_TICKS = 32;

enum {
    /* A dormant thread's span is its sleep so far divided by this, or else what its cost allows. */
    SPANS_OF_SLEEP = 16,
    /* While all are dormant, the shortest span has between these many ticks. */
    LEAST_IDLE_TICKS = 4,
    MOST_IDLE_TICKS = 32,
    WAKING_BACKLOG = 1 << 20,
    MOST_BACKLOG = 8 << 20
};

struct polled {
    struct sprof_watched watched;
    uint64_t asleep_since_ns; /* 0 before the first look */
    uint64_t span_start_ns;
    uint64_t span_end_ns;
    uint64_t due_ns; /* UINT64_MAX once the span has had its look */
    bool is_dormant;
    bool is_gone;
};

struct change {
    enum sprof_roster_change kind;
    int32_t pid;
    int32_t tid;
};

typedef SPROF_VEC(struct change) change_list;

/* Once there is a thread, it is the thread that frees this. */
struct sprof_poller {
    int wake_fd;
    bool has_thread;

    /* The thread's own. */
    struct sprof_observer observer;
    struct sprof_random random;
    SPROF_VEC(struct polled) threads;
    struct sprof_map tids;
    int load_fd;
    uint64_t last_id;
    uint64_t last_loss_ns; /* when a thread was last found gone */
    uint64_t period_ns;
    uint64_t tick_start_ns;
    uint64_t tick_end_ns;
    uint64_t planned_tick_ns;
    uint64_t looks_begun_ns;
    size_t dormant_count;
    uint64_t shortest_span_ns;
    double active_cost_ns;  /* of a tick */
    double dormant_cost_ns; /* of a look */

    pthread_mutex_t lock; /* never held across a read of the target */
    pthread_cond_t changed;
    change_list changes;
    uint64_t told_until_ns;
    sprof_look_list looks;
    size_t backlog;
    bool met_forbidden;
    bool lacked_memory;
    bool is_dismissed;
};

static uint64_t now(void)
{
    return sprof_clock_ns(CLOCK_MONOTONIC);
}

static void free_poller(struct sprof_poller *poller)
{
    for (size_t i = 0; i < poller->threads.count; i++)
        sprof_observer_forget_thread(&poller->observer, &poller->threads.items[i].watched);
    for (size_t i = 0; i < poller->looks.count; i++)
        free(poller->looks.items[i].wait);
    sprof_observer_clear(&poller->observer);
    sprof_vec_free(&poller->threads);
    sprof_map_clear(&poller->tids);
    sprof_vec_free(&poller->changes);
    sprof_vec_free(&poller->looks);
    close(poller->wake_fd);
    close(poller->load_fd);
    pthread_cond_destroy(&poller->changed);
    pthread_mutex_destroy(&poller->lock);
    free(poller);
}

/* With the lock held. False once the time has come. */
static bool await_change(struct sprof_poller *poller, uint64_t until_ns)
{
    struct timespec until = sprof_ns_timespec(until_ns);
    return !poller->is_dismissed && pthread_cond_clockwait(&poller->changed, &poller->lock,
                                                           CLOCK_MONOTONIC, &until) != ETIMEDOUT;
}

static bool add_thread(struct sprof_poller *poller, const struct change *change)
{
    bool is_new;
    if (!sprof_map_put(&poller->tids, &change->tid, sizeof(change->tid), &is_new))
        return false;
    /* The id is now another thread's, as after its exec, and their figures may happen to agree. */
    for (size_t i = 0; !is_new && i < poller->threads.count; i++)
        if (poller->threads.items[i].watched.tid == change->tid)
            poller->threads.items[i].watched.is_in_known_wait = false;
    return !is_new ||
           sprof_vec_push(&poller->threads,
                          (struct polled){.watched = {.pid = change->pid, .tid = change->tid}});
}

static bool apply_changes(struct sprof_poller *poller, const change_list *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        if (changes->items[i].kind == SPROF_ROSTER_EXEC)
            sprof_observer_forget_memory(&poller->observer, changes->items[i].pid);
        else if (!add_thread(poller, &changes->items[i]))
            return false;
    }
    return true;
}

/* A brief thread would be over before the recorder next drained its rings, so it is woken whenever
 * the machine has started a task; and after a thread has gone, since an exec may have given it its
 * leader's id. False when dismissed. */
static bool await_tick(struct sprof_poller *poller, uint64_t due_ns)
{
    pthread_mutex_lock(&poller->lock);
    while (await_change(poller, due_ns))
        continue;
    uint64_t last_id = sprof_procfs_last_id(poller->load_fd);
    if (last_id != poller->last_id ||
        poller->looks_begun_ns < poller->last_loss_ns + USUAL_EXEC_NS) {
        uint64_t asked_ns = now();
        eventfd_write(poller->wake_fd, 1);
        while (poller->told_until_ns < asked_ns &&
               await_change(poller, asked_ns + LONGEST_CATCHING_UP_NS))
            continue;
    }
    poller->last_id = last_id;
    change_list changes = poller->changes;
    poller->changes = (change_list){0};
    bool goes_on = !poller->is_dismissed;
    pthread_mutex_unlock(&poller->lock);

    bool has_memory = apply_changes(poller, &changes);
    sprof_vec_free(&changes);
    if (!has_memory) {
        pthread_mutex_lock(&poller->lock);
        poller->lacked_memory = true;
        pthread_mutex_unlock(&poller->lock);
    }
    return goes_on;
}

static void deliver(struct sprof_poller *poller, struct sprof_look look)
{
    pthread_mutex_lock(&poller->lock);
    while (poller->backlog > MOST_BACKLOG && !poller->is_dismissed)
        pthread_cond_wait(&poller->changed, &poller->lock);
    look.time_ns = now();
    if ((look.finding == SPROF_FOUND_NEW_WAIT && !look.wait) ||
        !sprof_vec_push(&poller->looks, look)) {
        poller->lacked_memory = true;
        free(look.wait);
    } else {
        bool was_small = poller->backlog < WAKING_BACKLOG;
        poller->backlog +=
            sizeof(look) + (look.wait ? sizeof(*look.wait) + look.wait->stack_size : 0);
        if (was_small && poller->backlog >= WAKING_BACKLOG)
            eventfd_write(poller->wake_fd, 1);
    }
    poller->met_forbidden = poller->observer.met_forbidden;
    pthread_mutex_unlock(&poller->lock);
}

static void look_at(struct sprof_poller *poller, struct polled *thread)
{
    struct sprof_look look = {.pid = thread->watched.pid,
                              .tid = thread->watched.tid,
                              .begun_ns = poller->looks_begun_ns,
                              .span_start_ns = thread->span_start_ns,
                              .span_end_ns = poller->tick_end_ns,
                              .planned_tick_ns = poller->planned_tick_ns};
    look.finding =
        sprof_observe(&poller->observer, &thread->watched, thread->is_dormant, &look.wait);
    look.schedule = thread->watched.schedule;
    thread->due_ns = UINT64_MAX;
    thread->is_gone = look.finding == SPROF_FOUND_GONE;
    if (look.finding != SPROF_FOUND_SAME_WAIT)
        thread->asleep_since_ns = poller->tick_end_ns;
    deliver(poller, look);
}

static void begin_span(struct sprof_poller *poller, struct polled *thread, double affordable_ns)
{
    uint64_t start_ns = poller->tick_start_ns;
    uint64_t asleep_ns = thread->asleep_since_ns != 0 ? start_ns - thread->asleep_since_ns : 0;
    thread->is_dormant = asleep_ns >= DORMANT_AFTER_NS;
    uint64_t free_ns = SPROF_MIN(asleep_ns / SPANS_OF_SLEEP, LONGEST_FREE_SPAN_NS);
    double length_ns = thread->is_dormant ? fmax((double)free_ns, affordable_ns) : 0;
    thread->span_start_ns = start_ns;
    thread->span_end_ns = start_ns + (uint64_t)length_ns;
    thread->due_ns = start_ns + (uint64_t)sprof_random_between(&poller->random, 0, length_ns);
}

static void begin_spans(struct sprof_poller *poller)
{
    double affordable_ns = (double)poller->threads.count * poller->dormant_cost_ns / DORMANT_COST;
    poller->dormant_count = 0;
    poller->shortest_span_ns = poller->threads.count > 0 ? UINT64_MAX : 0;
    for (size_t i = 0; i < poller->threads.count; i++) {
        struct polled *thread = &poller->threads.items[i];
        if (thread->span_end_ns <= poller->tick_start_ns)
            begin_span(poller, thread, affordable_ns);
        poller->shortest_span_ns =
            SPROF_MIN(poller->shortest_span_ns, thread->span_end_ns - thread->span_start_ns);
        poller->dormant_count += thread->is_dormant;
    }
}

/* Returns how many were due. */
static size_t look_at_due(struct sprof_poller *poller, bool dormant)
{
    size_t count = 0;
    for (size_t i = 0; i < poller->threads.count; i++) {
        struct polled *thread = &poller->threads.items[i];
        if (thread->is_dormant != dormant || thread->due_ns >= poller->tick_end_ns)
            continue;
        look_at(poller, thread);
        count++;
    }
    return count;
}

static void remove_gone(struct sprof_poller *poller)
{
    for (size_t i = poller->threads.count; i-- > 0;) {
        if (!poller->threads.items[i].is_gone)
            continue;
        poller->last_loss_ns = poller->looks_begun_ns;
        struct sprof_watched *thread = &poller->threads.items[i].watched;
        sprof_observer_forget_thread(&poller->observer, thread);
        if (thread->pid == thread->tid)
            sprof_observer_forget_memory(&poller->observer, thread->pid);
        sprof_map_remove(&poller->tids,
                         sprof_map_find(&poller->tids, &thread->tid, sizeof(thread->tid)));
        poller->threads.items[i] = poller->threads.items[--poller->threads.count];
    }
}

static void run_tick(struct sprof_poller *poller)
{
    begin_spans(poller);
    uint64_t began_ns = sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    look_at_due(poller, false);
    uint64_t between_ns = sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    poller->active_cost_ns +=
        ((double)(between_ns - began_ns) - poller->active_cost_ns) / MEMORY_TICKS;
    size_t count = poller->dormant_count > 0 ? look_at_due(poller, true) : 0;
    if (count > 0) {
        double cost_ns =
            (double)(sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID) - between_ns) / (double)count;
        poller->dormant_cost_ns += (cost_ns - poller->dormant_cost_ns) / MEMORY_TICKS;
    }
    remove_gone(poller);
}

static double tick_length_ns(const struct sprof_poller *poller)
{
    uint64_t span_ns = poller->shortest_span_ns;
    uint64_t idle_ns = SPROF_MAX(SPROF_MIN(span_ns / LEAST_IDLE_TICKS, LONGEST_FREE_TICK_NS),
                                 span_ns / MOST_IDLE_TICKS);
    return fmax((double)SPROF_MAX(poller->period_ns, idle_ns),
                poller->active_cost_ns / ACTIVE_COST);
}

static void *poll_threads(void *context)
{
    struct sprof_poller *poller = context;
    sprof_ask_for_promptness();
    for (;;) {
        double length_ns = tick_length_ns(poller);
        uint64_t start_ns = poller->tick_start_ns = poller->tick_end_ns;
        if (!await_tick(poller,
                        start_ns + (uint64_t)sprof_random_between(&poller->random, 0, length_ns)))
            break;
        poller->looks_begun_ns = now();
        poller->planned_tick_ns = (uint64_t)length_ns;
        poller->tick_end_ns = SPROF_MAX(start_ns + poller->planned_tick_ns, poller->looks_begun_ns);
        run_tick(poller);
    }
    free_poller(poller);
    return NULL;
}

struct sprof_poller *sprof_poller_new(uint64_t period_ns, bool copies_stacks)
{
    static const double typical_look_ns = 3000;
    struct sprof_poller *poller = malloc(sizeof(*poller));
    if (!poller)
        return NULL;
    *poller = (struct sprof_poller){.wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK),
                                    .load_fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC),
                                    .random = sprof_random_new(),
                                    .period_ns = period_ns,
                                    .dormant_cost_ns = typical_look_ns,
                                    .lock = PTHREAD_MUTEX_INITIALIZER,
                                    .changed = PTHREAD_COND_INITIALIZER};
    if (poller->wake_fd < 0) {
        free_poller(poller);
        return NULL;
    }
    sprof_observer_init(&poller->observer, copies_stacks);
    return poller;
}

int sprof_poller_start(struct sprof_poller *poller, uint64_t start_ns)
{
    poller->tick_end_ns = start_ns;
    pthread_t thread;
    int cause = sprof_start_thread(&thread, poll_threads, poller);
    poller->has_thread = cause == 0;
    if (poller->has_thread)
        pthread_detach(thread);
    return cause;
}

void sprof_poller_dismiss(struct sprof_poller *poller)
{
    if (!poller)
        return;
    if (!poller->has_thread) {
        free_poller(poller);
        return;
    }
    pthread_mutex_lock(&poller->lock);
    poller->is_dismissed = true;
    pthread_cond_signal(&poller->changed);
    pthread_mutex_unlock(&poller->lock);
}

bool sprof_poller_tell(struct sprof_poller *poller, enum sprof_roster_change change, int32_t pid,
                       int32_t tid)
{
    pthread_mutex_lock(&poller->lock);
    bool is_told = sprof_vec_push(&poller->changes, (struct change){change, pid, tid});
    pthread_mutex_unlock(&poller->lock);
    return is_told;
}

int sprof_poller_fd(const struct sprof_poller *poller)
{
    return poller->wake_fd;
}

void sprof_poller_catch_up(struct sprof_poller *poller, uint64_t time_ns)
{
    pthread_mutex_lock(&poller->lock);
    poller->told_until_ns = time_ns;
    pthread_cond_signal(&poller->changed);
    pthread_mutex_unlock(&poller->lock);
}

bool sprof_poller_take(struct sprof_poller *poller, sprof_look_list *looks)
{
    eventfd_t unused;
    eventfd_read(poller->wake_fd, &unused);
    pthread_mutex_lock(&poller->lock);
    bool has_memory =
        !poller->lacked_memory && sprof_vec_reserve(looks, looks->count + poller->looks.count);
    if (has_memory) {
        for (size_t i = 0; i < poller->looks.count; i++)
            looks->items[looks->count++] = poller->looks.items[i];
        poller->looks.count = poller->backlog = 0;
    }
    pthread_mutex_unlock(&poller->lock);
    return has_memory;
}

bool sprof_poller_met_forbidden(struct sprof_poller *poller)
{
    pthread_mutex_lock(&poller->lock);
    bool has_met = poller->met_forbidden;
    pthread_mutex_unlock(&poller->lock);
    return has_met;
}
