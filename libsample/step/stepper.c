#include "step/stepper.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "step/arch.h"
#include "step/tracer.h"
#include "support/vec.h"
#include "unwind/unwind.h"

#define LARGEST_MESSAGE (sizeof(struct sprof_burst) + SPROF_MAX_STACK_COPY)

struct span {
    int32_t tid;
    uint64_t start_ns;
    struct sprof_burst *ended; /* NULL while the burst goes on */
};

struct sprof_stepper {
    struct sprof_step_order order;
    pid_t tracer; /* 0 once it has been waited for */
    int socket_fd;
    bool is_at_end;
    bool was_cut_short;
    int refusal;
    struct sprof_run *run;
    uint32_t event;
    struct sprof_burst *inbox;
    SPROF_VEC(struct span) spans; /* in time order; they never overlap */
    uint64_t reached_ns;
    uint64_t samples;
    struct {
        uint64_t cpu_ns;
        uint64_t charged_ns;
        uint64_t user_ns;
        uint64_t weights[SPROF_MAX_EVENTS];
    } in_bursts;
};

bool sprof_stepper_check(const struct sprof_record_options *options, struct sprof_error *error)
{
    if (options->branches != SPROF_BRANCHES_STEP)
        return options->step_share_percent == 0 ||
               sprof_fail(error, "--step-share is for --branches step");
    if (sprof_step_unsupported_arch)
        return sprof_fail(error, "--branches step works on x86-64 only, not on %s",
                          sprof_step_unsupported_arch);
    if (!options->command)
        return sprof_fail(error, "--branches step is only for a command that sprof launches: a "
                                 "tracer that dies in mid-step takes the target with it");
    if (options->branch_filter || options->unwind == SPROF_UNWIND_LBR)
        return sprof_fail(error, "-j and --unwind lbr need the LBR, so not --branches step");
    return options->step_share_percent <= SPROF_MAX_STEP_SHARE ||
           sprof_fail(error, "--step-share is at most %d percent", SPROF_MAX_STEP_SHARE);
}

static bool fork_tracer(struct sprof_stepper *stepper, struct sprof_error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return sprof_fail(error, "cannot start the stepper: %m");
    pid_t pid = fork();
    if (pid == 0) {
        close(ends[0]);
        sprof_tracer_main(ends[1]);
    }
    if (pid < 0)
        sprof_error_set(error, "cannot start the stepper: %m");
    close(ends[1]);
    stepper->socket_fd = ends[0];
    stepper->tracer = SPROF_MAX(pid, 0);
    return pid > 0;
}

struct sprof_stepper *sprof_stepper_new(const struct sprof_record_options *options,
                                        struct sprof_error *error)
{
    struct sprof_stepper *stepper = calloc(1, sizeof(*stepper));
    if (!stepper) {
        sprof_out_of_memory(error);
        return NULL;
    }
    uint32_t share = options->step_share_percent;
    uint32_t copy_size = options->stack_copy_size;
    stepper->order.share_percent = share != 0 ? share : SPROF_DEFAULT_STEP_SHARE;
    stepper->order.stack_copy_size = copy_size != 0 ? copy_size : SPROF_MAX_STACK_COPY;
    stepper->socket_fd = -1;
    if (fork_tracer(stepper, error))
        return stepper;
    sprof_stepper_free(stepper);
    return NULL;
}

int32_t sprof_stepper_pid(const struct sprof_stepper *stepper)
{
    return stepper->tracer;
}

bool sprof_stepper_start(struct sprof_stepper *stepper, int32_t pid, struct sprof_run *run,
                         struct sprof_error *error)
{
    static const struct sprof_event stepped = {
        .name = "stepped",
        .meaning = "user time, with branch history from single-stepping",
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .branch_filter = PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_USER,
        .flags = SPROF_EVENT_IS_STEPPED | SPROF_EVENT_IS_CLOCK | SPROF_EVENT_NO_KERNEL};
    stepper->run = run;
    stepper->event = run->event_count;
    stepper->order.pid = pid;
    if (!sprof_run_add_event(run, &stepped))
        return sprof_fail(error, "no room for the event of --branches step: name fewer events");
    return send(stepper->socket_fd, &stepper->order, sizeof(stepper->order), MSG_NOSIGNAL) > 0 ||
           sprof_fail(error, "cannot start the stepper: %m");
}

int sprof_stepper_fd(const struct sprof_stepper *stepper)
{
    return stepper->is_at_end ? -1 : stepper->socket_fd;
}

static bool file_message(struct sprof_stepper *stepper)
{
    struct sprof_burst *burst = stepper->inbox;
    if (burst->news == SPROF_BURST_STARTED)
        return sprof_vec_push(&stepper->spans, (struct span){burst->tid, burst->time_ns, NULL});
    if (burst->news == SPROF_STEP_REFUSED) {
        stepper->refusal = burst->error_number;
        return true;
    }
    stepper->in_bursts.cpu_ns += burst->cpu_ns;
    stepper->in_bursts.charged_ns += burst->charged_ns;
    stepper->in_bursts.user_ns += burst->user_ns;
    stepper->spans.items[stepper->spans.count - 1].ended = burst;
    stepper->inbox = NULL;
    return true;
}

bool sprof_stepper_receive(struct sprof_stepper *stepper, struct sprof_error *error)
{
    while (!stepper->is_at_end) {
        if (!stepper->inbox)
            stepper->inbox = malloc(LARGEST_MESSAGE);
        if (!stepper->inbox)
            return sprof_out_of_memory(error);
        ssize_t size = recv(stepper->socket_fd, stepper->inbox, LARGEST_MESSAGE, MSG_DONTWAIT);
        if (size < 0 && errno == EAGAIN)
            return true;
        stepper->is_at_end = size <= 0;
        stepper->was_cut_short = stepper->is_at_end && stepper->tracer != 0;
        if (size > 0 && !file_message(stepper))
            return sprof_out_of_memory(error);
    }
    /* A burst that will never end must not hide its thread for good. */
    if (stepper->spans.count > 0 && !stepper->spans.items[stepper->spans.count - 1].ended)
        stepper->spans.count--;
    return true;
}

static bool hand_over(struct sprof_stepper *stepper, const struct sprof_burst *burst,
                      struct sprof_collector *collector, struct sprof_error *error)
{
    stepper->samples++;
    stepper->reached_ns = SPROF_MAX(stepper->reached_ns, burst->time_ns);
    struct sprof_record record = {.type = PERF_RECORD_SAMPLE,
                                  .misc = PERF_RECORD_MISC_USER | PERF_RECORD_MISC_EXACT_IP,
                                  .pid = burst->pid,
                                  .tid = burst->tid,
                                  .cpu = SPROF_UNKNOWN_CPU,
                                  .time_ns = stepper->reached_ns,
                                  .sample = {.ip = burst->ip,
                                             .period = burst->weight_ns,
                                             .branches = burst->branches,
                                             .branch_count = burst->branch_count,
                                             .register_abi = PERF_SAMPLE_REGS_ABI_64,
                                             .register_mask = sprof_unwind_register_mask(),
                                             .registers = burst->registers,
                                             .stack = burst->stack,
                                             .stack_size = burst->stack_size}};
    return sprof_collector_take(collector, &record, stepper->event, error);
}

bool sprof_stepper_advance(struct sprof_stepper *stepper, uint64_t time_ns,
                           struct sprof_collector *collector, struct sprof_error *error)
{
    struct span *spans = stepper->spans.items;
    while (stepper->spans.count > 0 && spans->ended && spans->ended->time_ns <= time_ns) {
        struct sprof_burst *burst = spans->ended;
        memmove(spans, spans + 1, --stepper->spans.count * sizeof(*spans));
        bool taken = burst->branch_count == 0 || hand_over(stepper, burst, collector, error);
        free(burst);
        if (!taken)
            return false;
    }
    return true;
}

bool sprof_stepper_take(struct sprof_stepper *stepper, struct sprof_record *record, uint32_t event,
                        struct sprof_collector *collector, struct sprof_error *error)
{
    if (!sprof_stepper_advance(stepper, record->time_ns, collector, error))
        return false;
    const struct span *next = stepper->spans.items;
    if (record->type == PERF_RECORD_SAMPLE && stepper->spans.count > 0 &&
        record->tid == next->tid && record->time_ns >= next->start_ns) {
        stepper->in_bursts.weights[event] += record->sample.period;
        return true;
    }
    stepper->reached_ns = SPROF_MAX(stepper->reached_ns, record->time_ns);
    record->time_ns = stepper->reached_ns;
    return sprof_collector_take(collector, record, event, error);
}

void sprof_stepper_stop(struct sprof_stepper *stepper)
{
    if (stepper->tracer == 0)
        return;
    shutdown(stepper->socket_fd, SHUT_WR);
    TEMP_FAILURE_RETRY(waitpid(stepper->tracer, NULL, 0));
    stepper->tracer = 0;
}

static void subtract(struct sprof_tally *tally, uint64_t amount)
{
    tally->value -= SPROF_MIN(tally->value, amount);
}

static void discount_events(const struct sprof_stepper *stepper, uint64_t enabled_ns)
{
    uint64_t cpu_ns = SPROF_MIN(stepper->in_bursts.cpu_ns, enabled_ns);
    double share = cpu_ns > 0 ? (double)cpu_ns / (double)enabled_ns : 0;
    for (uint32_t i = 0; i < stepper->event; i++) {
        struct sprof_event *event = &stepper->run->events[i];
        subtract(&event->tallies[SPROF_EVENT_COUNTED],
                 event->flags & SPROF_EVENT_IS_CLOCK ? cpu_ns : stepper->in_bursts.weights[i]);
        for (int time = SPROF_EVENT_ENABLED_NS; time <= SPROF_EVENT_RUNNING_NS; time++)
            subtract(&event->tallies[time], (uint64_t)(share * (double)event->tallies[time].value));
    }
}

/* The run's CPU time is the larger of what the events and the scheduler saw. */
static void discount_cpu_time(const struct sprof_stepper *stepper, uint64_t enabled_ns)
{
    struct sprof_tally *times = stepper->run->tallies;
    struct sprof_tally by_events = {true, enabled_ns};
    subtract(&by_events, stepper->in_bursts.cpu_ns);
    subtract(&times[SPROF_RUN_CPU_NS], stepper->in_bursts.charged_ns);
    times[SPROF_RUN_CPU_NS].value = SPROF_MAX(times[SPROF_RUN_CPU_NS].value, by_events.value);
    if (!times[SPROF_RUN_USER_NS].known)
        return;
    subtract(&times[SPROF_RUN_USER_NS], stepper->in_bursts.user_ns);
    uint64_t user_ns = SPROF_MIN(times[SPROF_RUN_USER_NS].value, times[SPROF_RUN_CPU_NS].value);
    times[SPROF_RUN_USER_NS].value = user_ns;
    times[SPROF_RUN_KERNEL_NS].value = times[SPROF_RUN_CPU_NS].value - user_ns;
}

void sprof_stepper_settle(struct sprof_stepper *stepper)
{
    struct sprof_run *run = stepper->run;
    uint64_t enabled_ns = run->events[0].tallies[SPROF_EVENT_ENABLED_NS].value;
    discount_events(stepper, enabled_ns);
    discount_cpu_time(stepper, enabled_ns);
    /* No counter stands behind this event. */
    memset(run->events[stepper->event].tallies, 0, sizeof(run->events->tallies));
    if (stepper->refusal != 0)
        sprof_run_note(
            run,
            "some threads could not be stepped (%s): ptrace is barred by another tracer, "
            "a change of user, seccomp or kernel.yama.ptrace_scope",
            strerror(stepper->refusal));
    if (stepper->was_cut_short)
        sprof_run_note(run, "the stepper ended early, so later samples have no branch history");
    else if (stepper->samples == 0 && stepper->refusal == 0)
        sprof_run_note(run,
                       "nothing was stepped: no thread ran for a few hundredths of a second, or "
                       "those that did are 32-bit, ignore SIGTRAP, or have both sibling threads "
                       "and child processes");
}

void sprof_stepper_free(struct sprof_stepper *stepper)
{
    if (!stepper)
        return;
    sprof_stepper_stop(stepper);
    if (stepper->socket_fd >= 0)
        close(stepper->socket_fd);
    for (size_t i = 0; i < stepper->spans.count; i++)
        free(stepper->spans.items[i].ended);
    sprof_vec_free(&stepper->spans);
    free(stepper->inbox);
    free(stepper);
}
