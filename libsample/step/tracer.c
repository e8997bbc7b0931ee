#include "step/tracer.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include "event/attr.h"
#include "step/burst.h"
#include "step/roster.h"
#include "support/clock.h"

#define SHORTEST_PAUSE_NS (2 * SPROF_NS_PER_MS)
#define TIMER_DELAY_NS UINT64_C(60000)

struct tracer {
    int socket_fd;
    bool is_cut_off;
    struct sprof_step_order order;
    struct sprof_roster roster;
    unsigned short random_state[3];
    struct sprof_roster_thread *thread; /* the one being stepped */
    struct sprof_burst *burst;
    uint64_t held_ns; /* how long the last attempt kept it from its work */
};

/* Between a half and one and a half times as long, so as not to keep time with the target. */
static uint64_t jitter(struct tracer *tracer, uint64_t ns)
{
    return (uint64_t)((double)ns * (0.5 + erand48(tracer->random_state)));
}

/* Never waits, since a thread may be held. */
static bool tell(struct tracer *tracer, enum sprof_step_news news)
{
    struct sprof_burst *burst = tracer->burst;
    burst->news = news;
    burst->time_ns = sprof_clock_ns(SPROF_SAMPLE_CLOCK);
    if (send(tracer->socket_fd, burst, sizeof(*burst) + burst->stack_size,
             MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
        tracer->is_cut_off = true;
    return !tracer->is_cut_off;
}

static void weigh(struct sprof_roster_thread *thread, struct sprof_burst *burst)
{
    struct sprof_task_stat state;
    uint64_t user_ns = thread->seen_user_ns;
    if (sprof_procfs_stat(thread->tid, true, &state))
        user_ns = SPROF_MAX(user_ns, state.use.user_ns);
    burst->user_ns = user_ns - thread->seen_user_ns;
    burst->weight_ns = thread->seen_user_ns - thread->weighed_user_ns;
    /* A burst without a sample leaves its weight to the next. */
    thread->weighed_user_ns += burst->user_ns + (burst->branch_count > 0 ? burst->weight_ns : 0);
}

static void run_burst(struct tracer *tracer, struct sprof_tracee *tracee)
{
    struct sprof_burst *burst = tracer->burst;
    int clock_fd = sprof_tracee_open_clock(tracee);
    if (clock_fd < 0)
        return;
    if (tell(tracer, SPROF_BURST_STARTED)) {
        uint64_t before_ns = sprof_task_charged_ns(burst->tid);
        sprof_burst_run(tracee, tracer->order.stack_copy_size, burst);
        if (read(clock_fd, &burst->cpu_ns, sizeof(burst->cpu_ns)) < 0)
            burst->cpu_ns = 0;
        uint64_t after_ns = sprof_task_charged_ns(burst->tid);
        burst->charged_ns = after_ns > before_ns ? after_ns - before_ns : burst->cpu_ns;
        weigh(tracer->thread, burst);
        tell(tracer, SPROF_BURST_ENDED);
    }
    close(clock_fd);
}

static bool is_alive(int32_t tid)
{
    struct sprof_task_stat state;
    return sprof_procfs_stat(tid, true, &state) && !state.has_ended;
}

static void *attempt_burst(void *context)
{
    struct tracer *tracer = context;
    int32_t tid = tracer->thread->tid;
    *tracer->burst = (struct sprof_burst){.pid = tracer->thread->pid, .tid = tid};
    uint64_t start_ns = sprof_clock_ns(CLOCK_MONOTONIC);
    struct sprof_tracee tracee;
    if (sprof_tracee_catch(&tracee, tid, jitter(tracer, TIMER_DELAY_NS)))
        run_burst(tracer, &tracee);
    sprof_tracee_release(&tracee);
    tracer->held_ns = sprof_clock_ns(CLOCK_MONOTONIC) - start_ns;
    tracer->burst->error_number = tracee.error_number;
    if (tracee.error_number != 0 && tracee.error_number != ESRCH && is_alive(tid))
        tell(tracer, SPROF_STEP_REFUSED);
    return NULL;
}

/* False when sprof has finished or died. */
static bool pause_for(const struct tracer *tracer, uint64_t ns)
{
    struct pollfd watch = {.fd = tracer->socket_fd, .events = POLLIN};
    struct timespec timeout = {(time_t)(ns / SPROF_NS_PER_S), (long)(ns % SPROF_NS_PER_S)};
    if (ppoll(&watch, 1, &timeout, NULL) != 0)
        return false;
    /* A writable socket has room for a whole burst. */
    watch.events |= POLLOUT;
    return poll(&watch, 1, -1) > 0 && watch.revents == POLLOUT;
}

static void step_at_intervals(struct tracer *tracer)
{
    uint64_t share = tracer->order.share_percent;
    uint64_t pause_ns = 0;
    while (!tracer->is_cut_off &&
           pause_for(tracer, jitter(tracer, SPROF_MAX(pause_ns, SHORTEST_PAUSE_NS)))) {
        tracer->held_ns = 0;
        tracer->thread = sprof_roster_pick(&tracer->roster, (size_t)nrand48(tracer->random_state));
        pthread_t attempt;
        if (tracer->thread && pthread_create(&attempt, NULL, attempt_burst, tracer) == 0)
            pthread_join(attempt, NULL);
        pause_ns = tracer->held_ns * (100 - share) / share;
    }
}

/* Nothing meant for sprof may end or stop this process: not a signal to its process group, nor one
 * sent by name. */
static void stand_apart(void)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    setpgid(0, 0);
    prctl(PR_SET_NAME, "stepper");
}

void sprof_tracer_main(int socket_fd)
{
    stand_apart();
    struct tracer tracer = {.socket_fd = socket_fd,
                            .random_state = {0, (unsigned short)getpid()},
                            .burst = malloc(sizeof(struct sprof_burst) + SPROF_MAX_STACK_COPY)};
    if (tracer.burst &&
        recv(socket_fd, &tracer.order, sizeof(tracer.order), 0) == sizeof(tracer.order) &&
        sprof_roster_init(&tracer.roster, tracer.order.pid))
        step_at_intervals(&tracer);
    _exit(EXIT_SUCCESS);
}
