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
    uint64_t horizon_ns;
    bool holds_record; /* that of the first span */
    uint64_t samples;
    struct sprof_overhead overhead;
};

bool sprof_stepper_check(const struct sprof_record_options *options, struct sprof_error *error)
{
    if (options->branches != SPROF_BRANCHES_STEP)
        return options->step_share_percent == 0 ||
               sprof_fail(error, "--step-share is for --branches step");
    if (sprof_step_unsupported_arch)
        return sprof_fail(error, "--branches step works on x86-64 only, not on %s",
                          sprof_step_unsupported_arch);
    if (!options->command || options->id_count > 0)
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

static int socket_fd(void *context)
{
    const struct sprof_stepper *stepper = context;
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
    stepper->overhead.cpu_ns += burst->cpu_ns;
    stepper->overhead.charged_ns += burst->charged_ns;
    stepper->overhead.user_ns += burst->user_ns;
    stepper->spans.items[stepper->spans.count - 1].ended = burst;
    stepper->inbox = NULL;
    return true;
}

static bool receive(void *context, uint64_t horizon_ns, struct sprof_error *error)
{
    struct sprof_stepper *stepper = context;
    stepper->horizon_ns = horizon_ns;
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

/* A burst with no branches gives a record of no type, which only ends its span. */
static struct sprof_record record_of(const struct sprof_burst *burst)
{
    return (struct sprof_record){.type = burst->branch_count > 0 ? PERF_RECORD_SAMPLE : 0,
                                 .misc = PERF_RECORD_MISC_USER | PERF_RECORD_MISC_EXACT_IP,
                                 .pid = burst->pid,
                                 .tid = burst->tid,
                                 .cpu = SPROF_UNKNOWN_CPU,
                                 .time_ns = burst->time_ns,
                                 .sample = {.ip = burst->ip,
                                            .period = burst->weight_ns,
                                            .branches = burst->branches,
                                            .branch_count = burst->branch_count,
                                            .register_abi = PERF_SAMPLE_REGS_ABI_64,
                                            .register_mask = sprof_unwind_register_mask(),
                                            .registers = burst->registers,
                                            .stack = burst->stack,
                                            .stack_size = burst->stack_size}};
}

static bool next(void *context, struct sprof_event_record *taken)
{
    struct sprof_stepper *stepper = context;
    struct span *spans = stepper->spans.items;
    if (stepper->holds_record) {
        free(spans->ended);
        memmove(spans, spans + 1, --stepper->spans.count * sizeof(*spans));
    }
    stepper->holds_record =
        stepper->spans.count > 0 && spans->ended && spans->ended->time_ns <= stepper->horizon_ns;
    if (!stepper->holds_record)
        return false;
    stepper->samples += spans->ended->branch_count > 0;
    *taken =
        (struct sprof_event_record){.record = record_of(spans->ended), .event = stepper->event};
    return true;
}

/* Records come in time order, so only the first span can hold this one. */
static enum sprof_disposal check(void *context, struct sprof_event_record *taken,
                                 struct sprof_error *error)
{
    (void)error;
    const struct sprof_stepper *stepper = context;
    const struct sprof_record *record = &taken->record;
    const struct span *span = stepper->spans.items;
    bool is_inside = record->type == PERF_RECORD_SAMPLE && taken->event != stepper->event &&
                     stepper->spans.count > 0 && record->tid == span->tid &&
                     record->time_ns >= span->start_ns;
    return is_inside ? SPROF_FOREIGN : SPROF_KEEP;
}

struct sprof_filter sprof_stepper_filter(struct sprof_stepper *stepper)
{
    return (struct sprof_filter){stepper, check};
}

static void stop(void *context)
{
    struct sprof_stepper *stepper = context;
    if (stepper->tracer == 0)
        return;
    shutdown(stepper->socket_fd, SHUT_WR);
    TEMP_FAILURE_RETRY(waitpid(stepper->tracer, NULL, 0));
    stepper->tracer = 0;
}

static void add_overhead(void *context, struct sprof_overhead *overhead)
{
    const struct sprof_stepper *stepper = context;
    overhead->cpu_ns += stepper->overhead.cpu_ns;
    overhead->charged_ns += stepper->overhead.charged_ns;
    overhead->user_ns += stepper->overhead.user_ns;
}

static void settle(void *context)
{
    const struct sprof_stepper *stepper = context;
    struct sprof_run *run = stepper->run;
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

struct sprof_source sprof_stepper_source(struct sprof_stepper *stepper)
{
    return (struct sprof_source){.context = stepper,
                                 .fd = socket_fd,
                                 .begin = receive,
                                 .next = next,
                                 .stop = stop,
                                 .add_overhead = add_overhead,
                                 .settle = settle};
}

void sprof_stepper_free(struct sprof_stepper *stepper)
{
    if (!stepper)
        return;
    stop(stepper);
    if (stepper->socket_fd >= 0)
        close(stepper->socket_fd);
    for (size_t i = 0; i < stepper->spans.count; i++)
        free(stepper->spans.items[i].ended);
    sprof_vec_free(&stepper->spans);
    free(stepper->inbox);
    free(stepper);
}
