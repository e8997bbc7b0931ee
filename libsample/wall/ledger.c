#include "wall/ledger.h"

#include "sprof/sample.h"
#include "support/clock.h"
#include "unwind/unwind.h"

#define LONGEST_SLICE_NS (500 * SPROF_NS_PER_MS)
/* More than a burst's cycle, or a cgroup's period. Time owed beyond it will get no CPU sample. */
#define MOST_OWED_NS ((int64_t)(250 * SPROF_NS_PER_MS))
/* An idle thread wakes when its process ends, and takes up to this long to get a CPU and die. */
#define DYING_NS ((int64_t)(50 * SPROF_NS_PER_MS))
#define IDLE_WAIT_NS (250 * SPROF_NS_PER_MS)

enum {
    /* A wait that goes on gets a sample whenever it has grown by one part in this many. */
    SLICES_OF_WAIT = 8,
    /* A new wait's weight makes up for one part in the first of the error, which adds at most the
     * second times a span. */
    CORRECTING_LOOKS = 4,
    MOST_ERROR = 16,
    /* Before so many, to stretch a thread's last look to its end would favour brief threads. */
    LOOKS_OF_LASTING_THREAD = 8,
    /* By so many ticks, the looks at brief threads may fall short of their lives by chance. */
    TICKS_OF_CHANCE = 16
};

struct account {
    int32_t pid;
    int32_t tid;
    bool is_born;
    uint64_t arrival_ns;
    uint64_t looks;
    uint64_t emitted_ns;
    enum sprof_sighting finding; /* of the last look, as the next two */
    uint64_t counted_until_ns;
    struct sprof_schedule_stat schedule;
    bool is_counted_to_exec; /* so the next look stands for the time since */

    struct sprof_raw_sample wait; /* as its further samples are */
    uint64_t waited_ns;           /* that has had samples */
    /* Looks miss only brief waits, so one that lasts gives back a large correction. */
    int64_t advance_ns;
    int64_t dormant_awake_ns; /* how much more time awake would not show that it has work */

    int64_t owed_ns;
    int64_t running_owed_ns; /* both by the scheduler */
    int64_t runnable_owed_ns;
    int64_t error_ns; /* how much longer the looks found it awake than the scheduler did */
};

bool sprof_ledger_open(struct sprof_ledger *ledger, int32_t pid, int32_t tid,
                       struct sprof_arrival arrival, bool *is_new)
{
    ledger->accounts.value_size = sizeof(struct account);
    struct account *account = sprof_map_put(&ledger->accounts, &tid, sizeof(tid), is_new);
    if (account && *is_new)
        *account = (struct account){.pid = pid,
                                    .tid = tid,
                                    .is_born = arrival.is_birth,
                                    .arrival_ns = arrival.time_ns,
                                    .counted_until_ns = arrival.time_ns};
    return account != NULL;
}

static struct account *account_of(const struct sprof_ledger *ledger, int32_t tid)
{
    return sprof_map_find(&ledger->accounts, &tid, sizeof(tid));
}

static bool emit(struct sprof_ledger *ledger, struct account *account,
                 struct sprof_raw_sample sample, struct sprof_error *error)
{
    const struct sprof_record record = {.type = PERF_RECORD_SAMPLE,
                                        .misc = PERF_RECORD_MISC_USER,
                                        .pid = account->pid,
                                        .tid = account->tid,
                                        .cpu = SPROF_UNKNOWN_CPU,
                                        .time_ns = ledger->time_ns,
                                        .sample = sample};
    account->emitted_ns += sample.period;
    return sample.period == 0 || ledger->emit(ledger->context, &record, error);
}

static bool emit_wait_so_far(struct sprof_ledger *ledger, struct account *account,
                             struct sprof_error *error)
{
    struct sprof_raw_sample slice = account->wait;
    account->waited_ns += slice.period;
    account->wait.period = 0;
    if (slice.period > 0 && account->waited_ns >= IDLE_WAIT_NS)
        account->dormant_awake_ns = DYING_NS;
    return emit(ledger, account, slice, error);
}

static bool pay(struct sprof_ledger *ledger, struct account *account, enum sprof_stack_source stack,
                enum sprof_thread_state state, int64_t time_ns, struct sprof_error *error)
{
    if (time_ns <= 0)
        return true;
    account->owed_ns -= time_ns;
    account->running_owed_ns -= state == SPROF_STATE_RUNNING ? time_ns : 0;
    account->runnable_owed_ns -= state == SPROF_STATE_RUNNABLE ? time_ns : 0;
    account->dormant_awake_ns -= time_ns;
    return emit(ledger, account,
                (struct sprof_raw_sample){.period = (uint64_t)time_ns,
                                          .stack_source = stack,
                                          .state = state,
                                          .is_dormant = account->dormant_awake_ns > 0},
                error);
}

/* The scheduler tells of a wait for a CPU only when it is over, and never of time that a hypervisor
 * takes. Each new wait clips the error, so only those let it grow this far. */
static bool is_starved(const struct account *account)
{
    return account->error_ns >= MOST_OWED_NS / 5;
}

/* For time that no CPU sample stands for, such as an ordinary user's time in the kernel. What the
 * scheduler's figures do not explain gets the state `rest`. */
static bool pay_unsampled(struct sprof_ledger *ledger, struct account *account, int64_t time_ns,
                          enum sprof_thread_state rest, struct sprof_error *error)
{
    int64_t runnable_ns = SPROF_MIN(SPROF_MAX(account->runnable_owed_ns, 0), time_ns);
    int64_t running_ns = SPROF_MIN(SPROF_MAX(account->running_owed_ns, 0), time_ns - runnable_ns);
    enum sprof_stack_source place =
        account->finding == SPROF_FOUND_WOKEN ? account->wait.stack_source : SPROF_FROM_NOWHERE;
    return pay(ledger, account, place, SPROF_STATE_RUNNABLE, runnable_ns, error) &&
           pay(ledger, account, SPROF_FROM_NOWHERE, SPROF_STATE_RUNNING, running_ns, error) &&
           pay(ledger, account, rest == SPROF_STATE_RUNNABLE ? place : SPROF_FROM_NOWHERE, rest,
               time_ns - runnable_ns - running_ns, error);
}

/* Counts the thread as its last look found it, up to a time. */
static void count_until(struct account *account, uint64_t time_ns)
{
    if (time_ns <= account->counted_until_ns)
        return;
    uint64_t length_ns = time_ns - account->counted_until_ns;
    account->counted_until_ns = time_ns;
    if (account->finding >= SPROF_FOUND_SAME_WAIT) {
        int64_t refund_ns = SPROF_MIN(account->advance_ns, (int64_t)length_ns);
        account->advance_ns -= refund_ns;
        account->owed_ns += refund_ns;
        account->error_ns += refund_ns;
        account->wait.period += length_ns - (uint64_t)refund_ns;
        return;
    }
    account->owed_ns += (int64_t)length_ns;
    account->error_ns += (int64_t)length_ns;
}

static void follow_scheduler(struct account *account, struct sprof_schedule_stat now)
{
    struct sprof_schedule_stat before = account->schedule;
    account->schedule = now;
    /* An exec by another thread takes over the leader's id, with figures of its own. */
    if (now.run_ns < before.run_ns || now.wait_ns < before.wait_ns ||
        (account->looks == 0 && !account->is_born))
        return;
    account->running_owed_ns += (int64_t)(now.run_ns - before.run_ns);
    account->runnable_owed_ns += (int64_t)(now.wait_ns - before.wait_ns);
    account->error_ns -= (int64_t)(now.run_ns - before.run_ns + now.wait_ns - before.wait_ns);
}

/* On a busy machine the poller gets a CPU most easily when the target has just gone to sleep. The
 * scheduler's figures are exact for a sleeping thread, and set that right. */
static uint64_t corrected_weight(struct account *account, const struct sprof_look *look)
{
    int64_t span_ns = (int64_t)(look->span_end_ns - look->span_start_ns);
    int64_t error_ns = SPROF_MAX(SPROF_MIN(account->error_ns, MOST_ERROR * span_ns), -MOST_OWED_NS);
    /* This wait alone has gained by the look's delay, so later ones must not pay for that. */
    int64_t delay_ns = SPROF_MAX(span_ns - (int64_t)look->planned_tick_ns, 0);
    int64_t at_once_ns = SPROF_MAX(SPROF_MIN(error_ns, 0), -delay_ns);
    int64_t correction_ns =
        SPROF_MAX(at_once_ns + (error_ns - at_once_ns) / CORRECTING_LOOKS, 1 - span_ns);
    account->error_ns = error_ns - correction_ns;
    account->owed_ns -= correction_ns;
    account->advance_ns = SPROF_MAX(correction_ns - span_ns, 0);
    return (uint64_t)(span_ns + correction_ns);
}

static bool begin_wait(struct sprof_ledger *ledger, struct account *account,
                       const struct sprof_look *look, struct sprof_error *error)
{
    const struct sprof_seen_wait *seen = look->wait;
    bool was_asleep_at_start = account->looks == 0 && !account->is_born;
    bool has_place = seen->call.pc != 0;
    account->wait =
        (struct sprof_raw_sample){.stack_source = has_place ? SPROF_FROM_HELD : SPROF_FROM_NOWHERE,
                                  .state = seen->state,
                                  .is_dormant = true};
    account->waited_ns = was_asleep_at_start ? SLICES_OF_WAIT * LONGEST_SLICE_NS : 0;
    account->dormant_awake_ns = was_asleep_at_start ? DYING_NS : 0;
    account->counted_until_ns = look->span_end_ns;
    struct sprof_raw_sample first = {.ip = seen->call.pc,
                                     .period = corrected_weight(account, look),
                                     .register_abi = PERF_SAMPLE_REGS_ABI_64,
                                     .register_mask = sprof_unwind_register_mask(),
                                     .registers = seen->registers,
                                     .stack = seen->stack,
                                     .stack_size = seen->stack_size,
                                     .stack_is_missed = seen->is_missed,
                                     .stack_source = has_place ? SPROF_FROM_SAMPLE_AND_HELD
                                                               : SPROF_FROM_NOWHERE,
                                     .state = seen->state,
                                     .is_dormant = was_asleep_at_start,
                                     .is_stopped = seen->is_stopped,
                                     .data_addr = seen->futex_addr};
    uint64_t few_registers[3];
    if (!seen->has_registers)
        sprof_unwind_give_call_registers(&first, few_registers, seen->call.sp, seen->call.pc,
                                         seen->call.number >= 0 ? seen->call.arguments : NULL);
    return emit(ledger, account, first, error);
}

static void advance_to(struct sprof_ledger *ledger, uint64_t time_ns)
{
    ledger->time_ns = SPROF_MAX(ledger->time_ns, time_ns);
}

static bool count_look(struct sprof_ledger *ledger, struct account *account,
                       const struct sprof_look *look, struct sprof_error *error)
{
    /* It waited for a CPU at the place of its last wait. */
    if (account->finding == SPROF_FOUND_WOKEN &&
        !pay(ledger, account, account->wait.stack_source, SPROF_STATE_RUNNABLE,
             account->runnable_owed_ns, error))
        return false;
    account->finding = look->finding;
    if (look->finding != SPROF_FOUND_SAME_WAIT && !emit_wait_so_far(ledger, account, error))
        return false;
    if (look->finding == SPROF_FOUND_NEW_WAIT)
        return begin_wait(ledger, account, look, error);
    /* The newest span is held back, since the recording may end within it. */
    uint64_t slice_ns = SPROF_MIN(account->waited_ns / SLICES_OF_WAIT, LONGEST_SLICE_NS);
    bool is_taken = account->wait.period < slice_ns || emit_wait_so_far(ledger, account, error);
    count_until(account, look->span_end_ns);
    return is_taken;
}

/* A look meets a brief thread by chance, so it stands for time before the birth too. When it comes
 * late, all of that would swell a thread that lasts. When the poller hears of a birth late, the
 * first look stands for all the time since. */
static void begin_counting(struct account *account, struct sprof_look *look)
{
    uint64_t arrival_ns = SPROF_MIN(account->arrival_ns, look->span_end_ns);
    if (arrival_ns > look->span_start_ns + look->planned_tick_ns)
        look->span_start_ns = arrival_ns - look->planned_tick_ns;
    else if (arrival_ns + look->planned_tick_ns < look->span_start_ns)
        look->span_start_ns = arrival_ns;
    account->counted_until_ns = look->span_start_ns;
}

bool sprof_ledger_take_look(struct sprof_ledger *ledger, struct sprof_look *look,
                            struct sprof_error *error)
{
    ledger->tick_ns = look->planned_tick_ns;
    struct account *account = account_of(ledger, look->tid);
    /* The wait that such a look refers to was an earlier account's. */
    bool is_stale = look->finding == SPROF_FOUND_SAME_WAIT || look->finding == SPROF_FOUND_WOKEN;
    if (!account || (is_stale && account->looks == 0))
        return true;
    /* It may have seen the id's last owner, such as the leader whose place an exec takes. */
    if (look->finding == SPROF_FOUND_GONE && look->begun_ns < account->arrival_ns)
        return true;
    advance_to(ledger, look->time_ns);
    if (look->finding == SPROF_FOUND_GONE)
        return sprof_ledger_close(ledger, look->tid, look->span_start_ns, error);
    if (account->looks == 0)
        begin_counting(account, look);
    if (account->is_counted_to_exec)
        look->span_start_ns = SPROF_MIN(account->counted_until_ns, look->span_end_ns - 1);
    account->is_counted_to_exec = false;
    follow_scheduler(account, look->schedule);
    count_until(account, look->span_start_ns);
    if (!count_look(ledger, account, look, error))
        return false;
    account->looks++;
    return account->owed_ns < MOST_OWED_NS ||
           pay_unsampled(ledger, account, account->owed_ns - MOST_OWED_NS / 2,
                         is_starved(account) ? SPROF_STATE_RUNNABLE : SPROF_STATE_OTHER, error);
}

bool sprof_ledger_take_running(struct sprof_ledger *ledger, const struct sprof_record *sample,
                               struct sprof_error *error)
{
    struct account *account = account_of(ledger, sample->tid);
    if (!account)
        return true;
    advance_to(ledger, sample->time_ns);
    if ((sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_KERNEL)
        account->dormant_awake_ns = 0;
    return pay(ledger, account, SPROF_FROM_PREVIOUS, SPROF_STATE_RUNNING,
               (int64_t)sample->sample.period, error) &&
           pay(ledger, account, SPROF_FROM_PREVIOUS, SPROF_STATE_RUNNABLE,
               account->runnable_owed_ns, error);
}

/* Its age counts too, since a poller that is held up gives it fewer looks than were due. */
static bool has_lasted(const struct sprof_ledger *ledger, const struct account *account,
                       uint64_t time_ns)
{
    return !account->is_born || account->looks >= LOOKS_OF_LASTING_THREAD ||
           time_ns >= account->arrival_ns + LOOKS_OF_LASTING_THREAD * ledger->tick_ns;
}

/* A thread that is not the leader loses its id in an exec, with no record of an exit. */
static bool close_threads_of(struct sprof_ledger *ledger, int32_t pid, uint64_t time_ns,
                             struct sprof_error *error)
{
    for (size_t i = sprof_map_count(&ledger->accounts); i-- > 0;) {
        const struct account *account = sprof_map_at(&ledger->accounts, i);
        if (account->pid == pid && !sprof_ledger_close(ledger, account->tid, time_ns, error))
            return false;
    }
    return true;
}

bool sprof_ledger_take_exec(struct sprof_ledger *ledger, int32_t pid, uint64_t time_ns,
                            struct sprof_error *error)
{
    struct account *account = account_of(ledger, pid);
    if (!account)
        return close_threads_of(ledger, pid, time_ns, error);
    advance_to(ledger, time_ns);
    account->is_counted_to_exec = account->looks > 0 && has_lasted(ledger, account, time_ns);
    if (account->is_counted_to_exec)
        count_until(account, time_ns);
    if (!emit_wait_so_far(ledger, account, error))
        return false;
    account->finding = SPROF_FOUND_AWAKE;
    account->wait.stack_source = SPROF_FROM_NOWHERE;
    return true;
}

static enum sprof_thread_state state_of_last_debt(const struct account *account)
{
    if (account->looks == 0)
        return SPROF_STATE_OTHER;
    return is_starved(account) ? SPROF_STATE_RUNNABLE : SPROF_STATE_RUNNING;
}

/* To hear of a thread and look at it takes a while, so brief ones often end first. Their lives are
 * known exactly, though, and what their samples lack of them in all is counted with no place. */
static bool count_missed_time(struct sprof_ledger *ledger, struct account *account, uint64_t end_ns,
                              struct sprof_error *error)
{
    uint64_t life_ns = end_ns - SPROF_MIN(account->arrival_ns, end_ns);
    ledger->missed_ns += (int64_t)life_ns - (int64_t)account->emitted_ns;
    int64_t excess_ns = ledger->missed_ns - (int64_t)(TICKS_OF_CHANCE * ledger->tick_ns);
    if (excess_ns < (int64_t)ledger->tick_ns)
        return true;
    ledger->missed_ns -= excess_ns;
    return pay(ledger, account, SPROF_FROM_NOWHERE, SPROF_STATE_OTHER, excess_ns, error);
}

bool sprof_ledger_close(struct sprof_ledger *ledger, int32_t tid, uint64_t time_ns,
                        struct sprof_error *error)
{
    struct account *account = account_of(ledger, tid);
    if (!account)
        return true;
    advance_to(ledger, time_ns);
    bool is_lasting = has_lasted(ledger, account, time_ns);
    if (is_lasting)
        count_until(account, time_ns);
    if (!emit_wait_so_far(ledger, account, error))
        return false;
    /* Samples and looks meet brief threads by chance, so what some overpay settles for others. */
    int64_t settled_ns = SPROF_MIN(account->owed_ns, is_lasting ? 0 : ledger->overpaid_ns);
    if (!is_lasting)
        ledger->overpaid_ns -= settled_ns;
    bool is_paid = pay_unsampled(ledger, account, account->owed_ns - settled_ns,
                                 state_of_last_debt(account), error) &&
                   (is_lasting || count_missed_time(ledger, account, time_ns, error));
    sprof_map_remove(&ledger->accounts, account);
    return is_paid;
}

bool sprof_ledger_close_all(struct sprof_ledger *ledger, uint64_t time_ns,
                            struct sprof_error *error)
{
    for (size_t i = sprof_map_count(&ledger->accounts); i-- > 0;) {
        struct account *account = sprof_map_at(&ledger->accounts, i);
        if (account->counted_until_ns > time_ns)
            account->wait.period -=
                SPROF_MIN(account->wait.period, account->counted_until_ns - time_ns);
        if (!sprof_ledger_close(ledger, account->tid, time_ns, error))
            return false;
    }
    return true;
}

void sprof_ledger_clear(struct sprof_ledger *ledger)
{
    sprof_map_clear(&ledger->accounts);
}
