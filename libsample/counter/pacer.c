#include "counter/pacer.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "event/attr.h"
#include "support/thread.h"

#define BUSY_FOR_NS (5 * SPROF_NS_PER_S)
#define LONGEST_REST_NS (250 * SPROF_NS_PER_MS)

/* Shares of a CPU for enabling and disabling. Cycles are lengthened to keep to the first in a long
 * run, and to the second from the start; past the third, bursts are given up. */
static const double USUAL_COST = 0.005;
static const double EARLY_COST = 0.03;
static const double MOST_COST = 0.10;
static const double MEMORY_CYCLES = 16;
/* The share of cycles that find no free CPU, from which windows are delayed; and the most of a
 * cycle that the longest delay may be. */
static const double CROWDED = 0.2;
static const double MOST_DELAY = 0.2;
static const double LONGEST_CYCLE = 1.5; /* as a multiple of the mean */

enum {
    /* The mean number of samples in a burst, on a busy CPU. */
    LEAST_BURST = 8,
    MOST_BURST = 50,
    /* However soon the run ends, it has had this many cycles, unless they are dear. */
    LEAST_CYCLES = 60,
    BURSTS_IN_RING = 3,
    MOST_CYCLES_BEHIND = 4,
    PERIODS_A_PAUSE = 250,
    MOST_WINDOWS = 1024
};

struct timer {
    int fd;
    unsigned gears;
    bool is_burst;
};

struct owner {
    uint64_t tid;
    size_t first_timer;
    size_t end_timer;
    unsigned gear;
    _Atomic uint64_t busy_until_ns;
};

struct window {
    uint64_t start_ns;
    uint64_t end_ns;
};

struct sprof_pacer {
    SPROF_VEC(struct timer) timers;
    SPROF_VEC(struct owner) owners;
    double period_ns; /* between two samples of any event, at the mean rate */
    double factor;
    double longest_bursts[2]; /* with the first copy, and with the large one */
    pthread_t thread;
    bool has_thread;
    bool takes_ctrl_z;
    atomic_bool is_overworked;
    _Atomic uint64_t longest_settling_ns;
    uint64_t cpu_count; /* that this thread may use */

    /* The thread's own. */
    struct sprof_random random;
    SPROF_VEC(int) toggled_fds;
    uint64_t bursts_since_ns;
    uint64_t cycle_start_ns;
    double cycle_cost_ns;
    double crowding; /* below 0 before the first cycle */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned gear;
    bool is_stopping;
    struct window windows[MOST_WINDOWS];
    uint64_t windows_written;
    uint64_t windows_read;

    struct window reached; /* the reader's own */
};

static uint64_t now(void)
{
    return sprof_clock_ns(SPROF_SAMPLE_CLOCK);
}

/* False when the pacer is stopping. Ends early if the gear differs from `*gear`, unless that is
 * NULL. */
static bool sleep_until(struct sprof_pacer *pacer, uint64_t time_ns, const unsigned *gear)
{
    struct timespec time = sprof_ns_timespec(time_ns);
    pthread_mutex_lock(&pacer->lock);
    while (!pacer->is_stopping && (!gear || *gear == pacer->gear) &&
           pthread_cond_timedwait(&pacer->changed, &pacer->lock, &time) != ETIMEDOUT)
        continue;
    bool goes_on = !pacer->is_stopping;
    pthread_mutex_unlock(&pacer->lock);
    return goes_on;
}

static bool is_busy(const struct owner *owner, uint64_t now_ns)
{
    return now_ns < atomic_load_explicit(&owner->busy_until_ns, memory_order_relaxed);
}

static unsigned gear_for(const struct owner *owner, unsigned gear, uint64_t now_ns)
{
    return is_busy(owner, now_ns) ? gear : gear & ~(unsigned)SPROF_GEAR_BURSTS;
}

static bool runs_steadily(const struct timer *timer, unsigned gear)
{
    return !timer->is_burst && (timer->gears >> gear & 1);
}

static void set_enabled(int fd, bool enabled)
{
    ioctl(fd, enabled ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

/* Twice, since a task that is being created copies its parent's state before the call can reach it.
 */
static void shift_owner(const struct sprof_pacer *pacer, struct owner *owner, unsigned gear)
{
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = owner->first_timer; i < owner->end_timer; i++)
            set_enabled(pacer->timers.items[i].fd, runs_steadily(&pacer->timers.items[i], gear));
    owner->gear = gear;
}

static bool shift_is_due(const struct sprof_pacer *pacer, unsigned gear, uint64_t now_ns)
{
    for (size_t i = 0; i < pacer->owners.count; i++)
        if (pacer->owners.items[i].gear != gear_for(&pacer->owners.items[i], gear, now_ns))
            return true;
    return false;
}

static void shift_owners(struct sprof_pacer *pacer, unsigned gear)
{
    uint64_t now_ns = now();
    for (size_t i = 0; i < pacer->owners.count; i++) {
        struct owner *owner = &pacer->owners.items[i];
        unsigned wanted = gear_for(owner, gear, now_ns);
        if (wanted != owner->gear)
            shift_owner(pacer, owner, wanted);
    }
}

/* Lists the timers of the owners that are in bursts, or else the steady ones of busy owners. */
static void list_toggled(struct sprof_pacer *pacer, bool for_burst)
{
    uint64_t now_ns = now();
    pacer->toggled_fds.count = 0;
    for (size_t i = 0; i < pacer->owners.count; i++) {
        const struct owner *owner = &pacer->owners.items[i];
        if (for_burst ? !(owner->gear & SPROF_GEAR_BURSTS) : !is_busy(owner, now_ns))
            continue;
        for (size_t j = owner->first_timer; j < owner->end_timer; j++)
            if (pacer->timers.items[j].gears >> owner->gear & 1)
                pacer->toggled_fds.items[pacer->toggled_fds.count++] = pacer->timers.items[j].fd;
    }
}

static void toggle(const struct sprof_pacer *pacer, bool enabled)
{
    for (size_t i = 0; i < pacer->toggled_fds.count; i++)
        set_enabled(pacer->toggled_fds.items[i], enabled);
}

/* Opens after the timers' first period, which can hold no sample. Returns its end. The time is read
 * under the lock, so the reader knows of a window before any sample can be in it. */
static uint64_t add_window(struct sprof_pacer *pacer, double delay_ns, double length_ns)
{
    pthread_mutex_lock(&pacer->lock);
    uint64_t start_ns = now() + (uint64_t)(pacer->period_ns / pacer->factor + delay_ns);
    struct window window = {start_ns, start_ns + (uint64_t)length_ns};
    if (pacer->windows_written - pacer->windows_read == MOST_WINDOWS)
        pacer->windows_read++;
    pacer->windows[pacer->windows_written++ % MOST_WINDOWS] = window;
    pthread_mutex_unlock(&pacer->lock);
    return window.end_ns;
}

/* In samples. The dearer a cycle, the longer it is. */
static double mean_burst(struct sprof_pacer *pacer, unsigned gear, double delay_ns)
{
    double longest = pacer->longest_bursts[(gear & SPROF_GEAR_LARGE_COPY) != 0];
    double longest_ns = longest * pacer->period_ns;
    if (pacer->cycle_cost_ns > MOST_COST * longest_ns)
        pacer->is_overworked = true;
    double usual_ns = fmin(pacer->cycle_cost_ns / USUAL_COST,
                           (double)(now() - pacer->bursts_since_ns) / LEAST_CYCLES);
    double cycle_ns =
        fmax(fmax(usual_ns, pacer->cycle_cost_ns / EARLY_COST), delay_ns / MOST_DELAY);
    return fmin(fmax(cycle_ns / pacer->period_ns, LEAST_BURST), longest);
}

/* Sleeps until a random time in the cycle. If this thread has been held up, the next cycles make up
 * for that, or for some of it. */
static bool await_window(struct sprof_pacer *pacer, double cycle_ns, double window_ns)
{
    uint64_t now_ns = now();
    uint64_t start_ns = pacer->cycle_start_ns;
    if (now_ns > start_ns + (uint64_t)(MOST_CYCLES_BEHIND * cycle_ns))
        start_ns = now_ns;
    pacer->cycle_start_ns = start_ns + (uint64_t)cycle_ns;
    uint64_t due_ns =
        start_ns + (uint64_t)sprof_random_between(&pacer->random, 0, cycle_ns - window_ns);
    if (due_ns <= now_ns)
        due_ns = now_ns + (uint64_t)sprof_random_between(&pacer->random, 0, cycle_ns / 2);
    return sleep_until(pacer, due_ns, NULL);
}

/* Where tasks wait for a CPU, this thread may get one only when a task blocks or ends, and its
 * going to sleep lets the scheduler pick another, often one that has just started or woken. So the
 * window opens only after a random delay. */
static double settling_ns(struct sprof_pacer *pacer, unsigned gear)
{
    /* The count takes in this thread. */
    bool is_crowded = sprof_procfs_runnable_tasks() > pacer->cpu_count;
    pacer->crowding += (is_crowded - pacer->crowding) / (pacer->crowding < 0 ? 1 : MEMORY_CYCLES);
    /* The samples of the delay take room in the ring too. */
    double room_ns = LONGEST_CYCLE * pacer->longest_bursts[(gear & SPROF_GEAR_LARGE_COPY) != 0] *
                     pacer->period_ns / pacer->factor;
    return pacer->crowding > CROWDED ? fmin((double)pacer->longest_settling_ns, room_ns) : 0;
}

static void block_ctrl_z(const struct sprof_pacer *pacer, bool is_blocked)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTSTP);
    if (pacer->takes_ctrl_z)
        pthread_sigmask(is_blocked ? SIG_BLOCK : SIG_UNBLOCK, &signals, NULL);
}

static bool ctrl_z_would_stop_us(void)
{
    sigset_t blocked;
    struct sigaction action;
    return pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && !sigismember(&blocked, SIGTSTP) &&
           sigaction(SIGTSTP, NULL, &action) == 0 && action.sa_handler == SIG_DFL;
}

static bool run_cycle(struct sprof_pacer *pacer, unsigned gear)
{
    uint64_t worked_ns = sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    double longest_delay_ns = settling_ns(pacer, gear);
    double cycle_ns = mean_burst(pacer, gear, longest_delay_ns) *
                      sprof_random_between(&pacer->random, 2 - LONGEST_CYCLE, LONGEST_CYCLE) *
                      pacer->period_ns;
    double window_ns = cycle_ns / pacer->factor;
    if (!await_window(pacer, cycle_ns, window_ns))
        return false;
    block_ctrl_z(pacer, true);
    toggle(pacer, true);
    double delay_ns = sprof_random_between(&pacer->random, 0, longest_delay_ns);
    bool goes_on = sleep_until(pacer, add_window(pacer, delay_ns, window_ns), NULL);
    toggle(pacer, false);
    block_ctrl_z(pacer, false);
    worked_ns = sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID) - worked_ns;
    pacer->cycle_cost_ns += ((double)worked_ns - pacer->cycle_cost_ns) / MEMORY_CYCLES;
    return goes_on;
}

static void pause_timers(struct sprof_pacer *pacer)
{
    list_toggled(pacer, false);
    if (pacer->toggled_fds.count == 0)
        return;
    toggle(pacer, false);
    sleep_until(pacer, now() + (uint64_t)sprof_random_between(&pacer->random, 0, pacer->period_ns),
                NULL);
    /* Twice, as in a shift. */
    toggle(pacer, true);
    toggle(pacer, true);
}

static uint64_t next_pause_ns(struct sprof_pacer *pacer, uint64_t last_length_ns)
{
    double spacing_ns = fmax(pacer->period_ns, (double)last_length_ns) * PERIODS_A_PAUSE;
    return now() + (uint64_t)(spacing_ns * sprof_random_between(&pacer->random, 0.5, 1.5));
}

static unsigned wanted_gear(struct sprof_pacer *pacer)
{
    pthread_mutex_lock(&pacer->lock);
    unsigned gear = pacer->gear;
    pthread_mutex_unlock(&pacer->lock);
    return gear;
}

static void *pace(void *context)
{
    struct sprof_pacer *pacer = context;
    sprof_ask_for_promptness();
    block_ctrl_z(pacer, false);
    uint64_t pause_due_ns = next_pause_ns(pacer, 0);
    bool is_in_bursts = false;
    for (bool goes_on = true; goes_on;) {
        unsigned gear = wanted_gear(pacer);
        if (shift_is_due(pacer, gear, now())) {
            /* The last window stood for the rest of its cycle too. */
            if (!sleep_until(pacer, pacer->cycle_start_ns, NULL))
                break;
            pacer->cycle_start_ns = now();
            if (!is_in_bursts)
                pacer->bursts_since_ns = pacer->cycle_start_ns;
            shift_owners(pacer, gear);
        }
        list_toggled(pacer, true);
        uint64_t now_ns = now();
        is_in_bursts = pacer->toggled_fds.count > 0;
        if (is_in_bursts) {
            goes_on = run_cycle(pacer, gear);
        } else if (now_ns >= pause_due_ns) {
            pause_timers(pacer);
            pause_due_ns = next_pause_ns(pacer, now() - now_ns);
        } else {
            uint64_t rest_ns = gear & SPROF_GEAR_BURSTS ? LONGEST_REST_NS : UINT64_MAX - now_ns;
            goes_on = sleep_until(pacer, SPROF_MIN(pause_due_ns, now_ns + rest_ns), &gear);
        }
    }
    return NULL;
}

static int compare_owners(const void *left, const void *right)
{
    return SPROF_COMPARE(((const struct owner *)left)->tid, ((const struct owner *)right)->tid);
}

static bool list_timers(struct sprof_pacer *pacer, const struct sprof_counters *counters)
{
    for (size_t i = 0; i < counters->all.count; i++) {
        const struct sprof_counter *counter = &counters->all.items[i];
        const struct sprof_recipe *recipe = sprof_recipe_of(counters, counter);
        if (recipe->gears == 0)
            continue;
        size_t count = pacer->owners.count;
        if ((count == 0 || pacer->owners.items[count - 1].tid != (uint64_t)counter->owner) &&
            !sprof_vec_push(&pacer->owners, (struct owner){.tid = (uint64_t)counter->owner,
                                                           .first_timer = pacer->timers.count}))
            return false;
        if (!sprof_vec_push(&pacer->timers,
                            (struct timer){counter->fd, recipe->gears, recipe->is_burst}))
            return false;
        pacer->owners.items[pacer->owners.count - 1].end_timer = pacer->timers.count;
    }
    sprof_vec_sort(&pacer->owners, compare_owners);
    return sprof_vec_reserve(&pacer->toggled_fds, pacer->timers.count);
}

static double longest_burst(const struct sprof_counters *counters, uint32_t copy_size)
{
    double in_ring = (double)counters->rings->size / BURSTS_IN_RING / SPROF_MAX(copy_size, 1);
    return fmin(fmax(in_ring, LEAST_BURST / 2.0), MOST_BURST);
}

struct sprof_pacer *sprof_pacer_start(const struct sprof_counters *counters,
                                      struct sprof_error *error)
{
    struct sprof_pacer *pacer = calloc(1, sizeof(*pacer));
    if (!pacer) {
        sprof_out_of_memory(error);
        return NULL;
    }
    pacer->period_ns = (double)SPROF_NS_PER_S / (double)SPROF_MAX(counters->setup->rate_hz, 1);
    pacer->factor = counters->setup->burst_factor;
    pacer->longest_bursts[0] = longest_burst(counters, counters->setup->first_copy_size);
    pacer->longest_bursts[1] = longest_burst(counters, counters->setup->largest_copy_size);
    pacer->random = sprof_random_new();
    pacer->crowding = -1;
    cpu_set_t allowed;
    bool knows_cpus = sched_getaffinity(0, sizeof(allowed), &allowed) == 0;
    pacer->cpu_count = knows_cpus ? (uint64_t)CPU_COUNT(&allowed) : counters->plan->cpus.count;
    pthread_condattr_t on_sample_clock;
    pthread_condattr_init(&on_sample_clock);
    pthread_condattr_setclock(&on_sample_clock, SPROF_SAMPLE_CLOCK);
    pthread_cond_init(&pacer->changed, &on_sample_clock);
    pthread_condattr_destroy(&on_sample_clock);
    pthread_mutex_init(&pacer->lock, NULL);

    pacer->takes_ctrl_z = counters->setup->burst_factor != 0 && ctrl_z_would_stop_us();
    int cause =
        list_timers(pacer, counters) ? sprof_start_thread(&pacer->thread, pace, pacer) : ENOMEM;
    pacer->has_thread = cause == 0;
    if (cause == 0) {
        block_ctrl_z(pacer, true);
        return pacer;
    }
    sprof_error_set(error, "cannot start a thread: %s", strerror(cause));
    sprof_pacer_free(pacer);
    return NULL;
}

void sprof_pacer_stop(struct sprof_pacer *pacer)
{
    if (!pacer || !pacer->has_thread)
        return;
    pthread_mutex_lock(&pacer->lock);
    pacer->is_stopping = true;
    pthread_cond_signal(&pacer->changed);
    pthread_mutex_unlock(&pacer->lock);
    pthread_join(pacer->thread, NULL);
    pacer->has_thread = false;
    block_ctrl_z(pacer, false);
}

void sprof_pacer_free(struct sprof_pacer *pacer)
{
    if (!pacer)
        return;
    sprof_pacer_stop(pacer);
    pthread_cond_destroy(&pacer->changed);
    pthread_mutex_destroy(&pacer->lock);
    sprof_vec_free(&pacer->timers);
    sprof_vec_free(&pacer->owners);
    sprof_vec_free(&pacer->toggled_fds);
    free(pacer);
}

void sprof_pacer_shift(struct sprof_pacer *pacer, unsigned gear)
{
    pthread_mutex_lock(&pacer->lock);
    pacer->gear = gear;
    pthread_cond_signal(&pacer->changed);
    pthread_mutex_unlock(&pacer->lock);
}

void sprof_pacer_set_settling(struct sprof_pacer *pacer, uint64_t longest_ns)
{
    pacer->longest_settling_ns = longest_ns;
}

void sprof_pacer_saw_busy(struct sprof_pacer *pacer, int32_t owner, uint64_t time_ns)
{
    size_t after = sprof_vec_count_up_to(&pacer->owners, tid, (uint64_t)owner);
    if (after > 0 && pacer->owners.items[after - 1].tid == (uint64_t)owner)
        atomic_store_explicit(&pacer->owners.items[after - 1].busy_until_ns, time_ns + BUSY_FOR_NS,
                              memory_order_relaxed);
}

bool sprof_pacer_is_in_window(struct sprof_pacer *pacer, uint64_t time_ns)
{
    if (time_ns >= pacer->reached.end_ns) {
        pthread_mutex_lock(&pacer->lock);
        while (time_ns >= pacer->reached.end_ns && pacer->windows_read < pacer->windows_written)
            pacer->reached = pacer->windows[pacer->windows_read++ % MOST_WINDOWS];
        pthread_mutex_unlock(&pacer->lock);
    }
    return time_ns >= pacer->reached.start_ns && time_ns < pacer->reached.end_ns;
}

bool sprof_pacer_is_overworked(const struct sprof_pacer *pacer)
{
    return pacer->is_overworked;
}
