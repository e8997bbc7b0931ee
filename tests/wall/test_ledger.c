/* Feeds the ledger the looks and CPU samples of a made-up thread, whose every instant is known. */

#include "harness/random.h"
#include "harness/suite.h"
#include "wall/ledger.h"

#define US UINT64_C(1000)
#define MS (1000 * US)

enum {
    TID = 7
};

/* Each round it waits for a CPU, runs, and sleeps. */
static const struct rhythm {
    uint64_t runnable_ns;
    uint64_t running_ns;
    uint64_t asleep_ns;
    bool looks_come_late; /* only once it sleeps, as on a CPU that the two share */
    bool has_cpu_samples;
} rhythms[] = {
    {1000 * US, 3100 * US, 6000 * US, false, true},  {10 * US, 21 * US, 50 * US, false, true},
    {10 * US, 21 * US, 50 * US, true, true},         {80 * MS, 20 * MS, 30 * MS, false, true},
    {1000 * US, 3100 * US, 6000 * US, false, false},
};

static uint64_t by_state[SPROF_STATE_COUNT];
static uint64_t without_stack_ns;
static uint64_t dormant_ns;
static uint64_t samples;
static uint64_t unwound;
static struct sprof_error error;

static bool add_up(void *context, const struct sprof_record *record, struct sprof_error *unused)
{
    (void)context, (void)unused;
    const struct sprof_raw_sample *sample = &record->sample;
    by_state[sample->state] += sample->period;
    without_stack_ns += sample->stack_source == SPROF_FROM_NOWHERE ? sample->period : 0;
    dormant_ns += sample->is_dormant ? sample->period : 0;
    unwound += sample->stack_source == SPROF_FROM_SAMPLE_AND_HELD;
    samples++;
    return true;
}

static struct sprof_ledger ledger = {.emit = add_up, .tick_ns = 2 * MS};
static struct sprof_seen_wait sleep_seen = {.state = SPROF_STATE_SLEEP, .call = {.sp = 8, .pc = 8}};

static uint64_t round_ns(const struct rhythm *rhythm)
{
    return rhythm->runnable_ns + rhythm->running_ns + rhythm->asleep_ns;
}

static struct sprof_look look_at(const struct rhythm *rhythm, uint64_t time_ns,
                                 struct sprof_look last)
{
    uint64_t rounds = time_ns / round_ns(rhythm);
    uint64_t phase_ns = time_ns % round_ns(rhythm);
    uint64_t awake_ns = rhythm->runnable_ns + rhythm->running_ns;
    phase_ns = rhythm->looks_come_late ? SPROF_MAX(phase_ns, awake_ns) : phase_ns;
    bool has_cpu = phase_ns >= rhythm->runnable_ns;
    struct sprof_look look = {.tid = TID, .time_ns = time_ns, .wait = &sleep_seen};
    look.schedule = (struct sprof_schedule_stat){
        rounds * rhythm->running_ns +
            (has_cpu ? SPROF_MIN(phase_ns, awake_ns) - rhythm->runnable_ns : 0),
        (rounds + has_cpu) * rhythm->runnable_ns, rounds + has_cpu};
    bool has_not_run =
        last.finding > SPROF_FOUND_AWAKE && last.schedule.slices == look.schedule.slices;
    if (phase_ns >= awake_ns)
        look.finding = has_not_run ? SPROF_FOUND_SAME_WAIT : SPROF_FOUND_NEW_WAIT;
    else
        look.finding = has_not_run ? SPROF_FOUND_WOKEN : SPROF_FOUND_AWAKE;
    return look;
}

static void open_account(struct sprof_arrival arrival)
{
    bool is_new;
    ck_assert(sprof_ledger_open(&ledger, TID, TID, arrival, &is_new) && is_new);
}

START_TEST(the_states_have_their_shares_and_add_up_to_the_life)
{
    const struct rhythm *rhythm = &rhythms[_i];
    const uint64_t life_ns = 13000 * MS;
    uint64_t seed = 1;
    uint64_t sampled_ns = 0;
    struct sprof_look look = {0};
    open_account((struct sprof_arrival){.is_birth = true});
    for (uint64_t start_ns = 0; start_ns < life_ns; start_ns += 2 * MS) {
        look = look_at(rhythm, start_ns + next_random(&seed) % (2 * MS), look);
        look.span_start_ns = start_ns;
        look.span_end_ns = start_ns + 2 * MS;
        look.planned_tick_ns = 2 * MS;
        struct sprof_record cpu = {.tid = TID, .time_ns = look.time_ns, .sample.period = MS};
        for (; rhythm->has_cpu_samples && sampled_ns + MS <= look.schedule.run_ns; sampled_ns += MS)
            ck_assert(sprof_ledger_take_running(&ledger, &cpu, &error));
        ck_assert(sprof_ledger_take_look(&ledger, &look, &error));
    }
    ck_assert(sprof_ledger_close_all(&ledger, life_ns, &error));

    /* The scheduler's figures leave an error of a few spans, whatever the life. */
    double rounds = (double)life_ns / (double)round_ns(rhythm);
    double tolerance_ns = 20 * MS;
    ck_assert_double_eq_tol(by_state[SPROF_STATE_RUNNING], rounds * rhythm->running_ns,
                            tolerance_ns);
    ck_assert_double_eq_tol(by_state[SPROF_STATE_RUNNABLE], rounds * rhythm->runnable_ns,
                            tolerance_ns);
    ck_assert_double_eq_tol(by_state[SPROF_STATE_SLEEP], rounds * rhythm->asleep_ns, tolerance_ns);
    if (rhythm->has_cpu_samples)
        ck_assert_double_lt(without_stack_ns, tolerance_ns);
    else
        ck_assert_uint_ge(without_stack_ns, by_state[SPROF_STATE_RUNNING]);
}

START_TEST(a_thread_that_sleeps_throughout_is_unwound_once_and_counted_to_the_end)
{
    open_account((struct sprof_arrival){.is_birth = false});
    struct sprof_look look = {.tid = TID, .finding = SPROF_FOUND_NEW_WAIT, .wait = &sleep_seen};
    for (uint64_t start_ns = 0; start_ns < 9900 * MS; start_ns += 100 * MS) {
        look.span_start_ns = start_ns;
        look.time_ns = look.span_end_ns = start_ns + 40 * MS;
        ck_assert(sprof_ledger_take_look(&ledger, &look, &error));
        look.finding = SPROF_FOUND_SAME_WAIT;
    }
    ck_assert(sprof_ledger_close_all(&ledger, 10000 * MS, &error));
    ck_assert_uint_eq(by_state[SPROF_STATE_SLEEP], 10000 * MS);
    ck_assert_uint_eq(dormant_ns, 10000 * MS);
    ck_assert_uint_eq(unwound, 1);
    ck_assert_uint_le(samples, 21);
}

START_TEST(to_wake_only_to_die_is_not_to_have_run)
{
    bool is_in_kernel = _i == 0;
    open_account((struct sprof_arrival){.is_birth = false});
    struct sprof_look look = {
        .tid = TID, .finding = SPROF_FOUND_NEW_WAIT, .wait = &sleep_seen, .span_end_ns = 100 * MS};
    ck_assert(sprof_ledger_take_look(&ledger, &look, &error));
    struct sprof_record cpu = {.tid = TID,
                               .misc =
                                   is_in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
                               .sample.period = MS};
    ck_assert(sprof_ledger_take_running(&ledger, &cpu, &error));
    ck_assert(sprof_ledger_close_all(&ledger, 100 * MS, &error));
    ck_assert_uint_eq(by_state[SPROF_STATE_RUNNING], MS);
    ck_assert_uint_eq(dormant_ns, is_in_kernel ? 101 * MS : 100 * MS);
}

/* The poller was held up for 90 ms, and the thread was born in the last 10 of them. */
START_TEST(a_late_look_counts_no_more_than_a_tick_before_a_birth)
{
    open_account((struct sprof_arrival){80 * MS, true});
    struct sprof_look look = {.tid = TID,
                              .finding = SPROF_FOUND_NEW_WAIT,
                              .wait = &sleep_seen,
                              .span_end_ns = 90 * MS,
                              .planned_tick_ns = 2 * MS};
    ck_assert(sprof_ledger_take_look(&ledger, &look, &error));
    ck_assert(sprof_ledger_close_all(&ledger, 90 * MS, &error));
    ck_assert_uint_eq(by_state[SPROF_STATE_SLEEP], 12 * MS);
}

START_TEST(a_thread_that_is_heard_of_late_is_counted_from_its_birth)
{
    open_account((struct sprof_arrival){10 * MS, true});
    struct sprof_look look = {.tid = TID,
                              .finding = SPROF_FOUND_NEW_WAIT,
                              .wait = &sleep_seen,
                              .span_start_ns = 48 * MS,
                              .span_end_ns = 50 * MS,
                              .planned_tick_ns = 2 * MS};
    ck_assert(sprof_ledger_take_look(&ledger, &look, &error));
    ck_assert(sprof_ledger_close_all(&ledger, 50 * MS, &error));
    ck_assert_uint_eq(by_state[SPROF_STATE_SLEEP], 40 * MS);
}

START_TEST(the_end_of_an_ids_last_owner_is_not_its_next_owners)
{
    bool is_new;
    const struct sprof_arrival birth = {10 * MS, true};
    ck_assert(sprof_ledger_open(&ledger, TID, TID, birth, &is_new));
    struct sprof_look gone = {.tid = TID,
                              .finding = SPROF_FOUND_GONE,
                              .begun_ns = _i ? 11 * MS : 9 * MS,
                              .time_ns = 12 * MS};
    ck_assert(sprof_ledger_take_look(&ledger, &gone, &error));
    ck_assert(sprof_ledger_open(&ledger, TID, TID, birth, &is_new));
    ck_assert_int_eq(is_new, _i);
}

/* The look after the exec has a span that began before it. */
START_TEST(a_wait_has_its_samples_before_an_exec_and_none_after)
{
    open_account((struct sprof_arrival){.is_birth = false});
    struct sprof_look look = {
        .tid = TID, .finding = SPROF_FOUND_NEW_WAIT, .wait = &sleep_seen, .span_end_ns = 100 * MS};
    ck_assert(sprof_ledger_take_look(&ledger, &look, &error));
    ck_assert(sprof_ledger_take_exec(&ledger, TID, 130 * MS, &error));
    ck_assert_uint_eq(by_state[SPROF_STATE_SLEEP], 130 * MS);
    look.wait = &(struct sprof_seen_wait){.state = SPROF_STATE_CHILD, .call = {.sp = 8, .pc = 8}};
    look.span_start_ns = 100 * MS;
    look.span_end_ns = 200 * MS;
    ck_assert(sprof_ledger_take_look(&ledger, &look, &error));
    ck_assert(sprof_ledger_close_all(&ledger, 200 * MS, &error));
    ck_assert_uint_eq(by_state[SPROF_STATE_SLEEP], 130 * MS);
    ck_assert_uint_eq(by_state[SPROF_STATE_CHILD], 70 * MS);
}

START_TEST(a_wait_ends_with_the_recording_and_not_with_its_last_span)
{
    const uint64_t end_ns = (uint64_t)(2 * _i + 1) * MS;
    open_account((struct sprof_arrival){.is_birth = false});
    for (uint64_t start_ns = 0; start_ns < end_ns; start_ns += 2 * MS) {
        struct sprof_look look = {.tid = TID,
                                  .time_ns = start_ns,
                                  .span_start_ns = start_ns,
                                  .span_end_ns = start_ns + 2 * MS,
                                  .planned_tick_ns = 2 * MS,
                                  .finding =
                                      start_ns ? SPROF_FOUND_SAME_WAIT : SPROF_FOUND_NEW_WAIT,
                                  .wait = &sleep_seen};
        ck_assert(sprof_ledger_take_look(&ledger, &look, &error));
    }
    ck_assert(sprof_ledger_close_all(&ledger, end_ns, &error));
    ck_assert_uint_eq(by_state[SPROF_STATE_SLEEP], end_ns);
}

/* The poller never comes. Only a brief life is left to chance. */
static const struct unseen_life {
    bool is_born;
    uint64_t length_ns;
    uint64_t other_ns;
} unseen_lives[] = {{false, 150 * MS, 149 * MS},
                    {false, 3 * MS, 2 * MS},
                    {true, 150 * MS, 149 * MS},
                    {true, 3 * MS, 0}};

START_TEST(a_life_without_a_look_is_counted_with_no_place)
{
    const struct unseen_life *life = &unseen_lives[_i];
    const struct sprof_arrival arrival = {70 * MS, life->is_born};
    open_account(arrival);
    struct sprof_record cpu = {.tid = TID, .time_ns = 71 * MS, .sample.period = MS};
    ck_assert(sprof_ledger_take_running(&ledger, &cpu, &error));
    ck_assert(sprof_ledger_close_all(&ledger, arrival.time_ns + life->length_ns, &error));
    ck_assert_uint_eq(by_state[SPROF_STATE_RUNNING], MS);
    ck_assert_uint_eq(by_state[SPROF_STATE_RUNNABLE], 0);
    ck_assert_uint_eq(by_state[SPROF_STATE_OTHER], life->other_ns);
    ck_assert_uint_eq(without_stack_ns, life->other_ns);
}

START_TEST(a_thread_that_ends_while_the_poller_is_held_up_is_counted_to_its_end)
{
    open_account((struct sprof_arrival){.is_birth = true});
    struct sprof_look look = {.tid = TID,
                              .finding = SPROF_FOUND_NEW_WAIT,
                              .wait = &sleep_seen,
                              .span_end_ns = 2 * MS,
                              .planned_tick_ns = 2 * MS};
    ck_assert(sprof_ledger_take_look(&ledger, &look, &error));
    ck_assert(sprof_ledger_close(&ledger, TID, 90 * MS, &error));
    ck_assert_uint_eq(by_state[SPROF_STATE_SLEEP], 90 * MS);
}

/* Each lives for a quarter of a tick, so a look at every fourth would be their due. */
START_TEST(brief_threads_add_up_to_their_lives_however_few_get_a_look)
{
    const uint64_t threads = 4000;
    const uint64_t threads_a_look = _i ? 10 : 4;
    for (uint64_t i = 0; i < threads; i++) {
        uint64_t birth_ns = 2 * MS * i;
        open_account((struct sprof_arrival){birth_ns, true});
        struct sprof_look look = {.tid = TID,
                                  .finding = SPROF_FOUND_NEW_WAIT,
                                  .wait = &sleep_seen,
                                  .span_start_ns = birth_ns,
                                  .span_end_ns = birth_ns + 2 * MS,
                                  .planned_tick_ns = 2 * MS};
        ck_assert(i % threads_a_look != 0 || sprof_ledger_take_look(&ledger, &look, &error));
        ck_assert(sprof_ledger_close(&ledger, TID, birth_ns + 500 * US, &error));
    }
    uint64_t seen_ns = threads / threads_a_look * 2 * MS;
    ck_assert_uint_eq(by_state[SPROF_STATE_SLEEP], seen_ns);
    ck_assert_double_eq_tol(by_state[SPROF_STATE_OTHER], threads * 500 * US - seen_ns,
                            _i ? 34 * MS : 1);
    ck_assert_uint_eq(without_stack_ns, by_state[SPROF_STATE_OTHER]);
    ck_assert_uint_le(samples, threads / 4);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, brief_threads_add_up_to_their_lives_however_few_get_a_look, 0, 2);
    tcase_add_loop_test(tests, a_life_without_a_look_is_counted_with_no_place, 0,
                        SPROF_COUNT_OF(unseen_lives));
    tcase_add_test(tests, a_thread_that_ends_while_the_poller_is_held_up_is_counted_to_its_end);
    /* Around the end of the first slice, at 500 ms. */
    tcase_add_loop_test(tests, a_wait_ends_with_the_recording_and_not_with_its_last_span, 248, 254);
    tcase_add_loop_test(tests, the_states_have_their_shares_and_add_up_to_the_life, 0,
                        SPROF_COUNT_OF(rhythms));
    tcase_add_test(tests, a_wait_has_its_samples_before_an_exec_and_none_after);
    tcase_add_test(tests, a_thread_that_is_heard_of_late_is_counted_from_its_birth);
    tcase_add_loop_test(tests, the_end_of_an_ids_last_owner_is_not_its_next_owners, 0, 2);
    tcase_add_test(tests, a_late_look_counts_no_more_than_a_tick_before_a_birth);
    tcase_add_loop_test(tests, to_wake_only_to_die_is_not_to_have_run, 0, 2);
    tcase_add_test(tests, a_thread_that_sleeps_throughout_is_unwound_once_and_counted_to_the_end);
}
