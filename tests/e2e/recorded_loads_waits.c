/* The wall clock of a thread that measured its own parts. */
#include <math.h>
#include <unistd.h>

#include "e2e/recorded_loads.h"
#include "e2e/recorded_parts.h"
#include "harness/suite.h"
#include "support/clock.h"

#define WAITS (WORKLOAD("waits"))
#define FRAMED_WAITS (WORKLOAD("waits_with_frame_pointers"))
#define REPORT(...) run_json(SPROF("report", "--format", "json", __VA_ARGS__))

#define SPAN_MS 2.0
#define DEVIATIONS 4

struct expected {
    const char *part;
    const char *state;
};

static double printed_ms(const json_t *parts, const char *name)
{
    return number_at(parts, name) / SPROF_NS_PER_MS;
}

static double wall_ms(const json_t *row, const char *figure)
{
    return row ? number_at(json_object_get(row, figure), "wall-clock/count") / SPROF_NS_PER_MS : 0;
}

/* No worse than as many independent looks, each of which stands for a span. */
static void assert_near(const char *what, double ms, double true_ms, double life_ms)
{
    double allowed_ms = DEVIATIONS * sqrt(SPAN_MS * true_ms * (1 - true_ms / life_ms)) +
                        DEVIATIONS * SPAN_MS + stolen_ms();
    ck_assert_msg(fabs(ms - true_ms) <= allowed_ms, "%s, as %s: %.0f ms, not %.0f +- %.0f", what,
                  user_name(), ms, true_ms, allowed_ms);
}

/* A child takes its parent's name, so the worker is the thread of that name that lived longest. */
static const char *worker_id(json_t *parts)
{
    const json_t *worker =
        row_with(REPORT("--by", "thread", "--event", "wall-clock"), "thread", "worker");
    double life_ms = printed_ms(parts, "life");
    ck_assert_double_eq_tol(wall_ms(worker, "self"), life_ms, 0.03 * life_ms);
    return id_text((pid_t)number_at(worker, "tid"));
}

static void assert_states(json_t *parts, const struct expected *expected, size_t count)
{
    const char *tid = worker_id(parts);
    for (size_t i = 0; i < count; i++) {
        json_t *report = REPORT("--tid", tid, "--state", expected[i].state, "--by", "function");
        double ms = wall_ms(row_with(report, "function", expected[i].part), "total");
        assert_near(expected[i].part, ms, printed_ms(parts, expected[i].part),
                    printed_ms(parts, "life"));
        ck_assert_double_ge(wall_ms(row_with(report, "function", "work"), "total"), ms);
    }
}

static void assert_mixed(json_t *parts)
{
    static const struct expected expected[] = {
        {"compute", "running"}, {"doze", "sleep"}, {"contend", "lock"}};
    /* On arm64 a lock's return address is in a register, which only privilege can read. */
    assert_states(parts, expected, in_exact_guest() && !user_is_root() ? 2 : 3);
    const json_t *wait = row_with(REPORT("--by", "wait", "--thread", "worker"), "state", "lock");
    ck_assert_str_eq(json_string_value(json_object_get(wait, "lock")), "ledger_lock");
}

START_TEST(a_launched_thread_has_its_states_and_callers)
{
    const char *program = choose_user(_i) ? FRAMED_WAITS : WAITS;
    assert_mixed(
        parts_printed(run_as_user_ok(SPROF("record", "--wall", program, "mixed", "600")).out));
}

START_TEST(an_attached_thread_has_them_and_one_that_never_ran_is_set_aside)
{
    const char *program = choose_user(_i) ? FRAMED_WAITS : WAITS;
    struct child target = start_target_as_user(ARGV(program, "mixed", "600", "go"));
    struct child sprof =
        start_recording_as_user(SPROF("record", "--wall", "-p", id_text(target.pid)));
    usleep(20000);
    json_t *parts = run_parts(&target);
    finish_recording(&sprof);
    assert_mixed(parts);

    json_t *report = REPORT("--by", "thread");
    /* Its exit may get a CPU sample. */
    const json_t *idler = row_with(report, "thread", "idler");
    ck_assert(!idler || wall_ms(idler, "self") == 0);
    ck_assert_double_eq(number_at(report, "summary/idle_threads"), 2);
    report = REPORT("--idle", "--thread", "idler", "--state", "other", "--by", "function");
    ck_assert_double_ge(wall_ms(row_with(report, "function", "idle"), "total"),
                        printed_ms(parts, "life"));
}

START_TEST(sockets_and_children_are_waited_for)
{
    choose_user(_i);
    static const struct expected expected[] = {{"fetch", "network"}, {"reap", "child"}};
    struct outcome outcome = run_as_user_ok(SPROF("record", "--wall", WAITS, "others", "600"));
    assert_states(parts_printed(outcome.out), expected, SPROF_COUNT_OF(expected));
}

START_TEST(a_thousand_short_waits_weigh_as_much_as_one_long_one)
{
    choose_user(_i);
    json_t *parts =
        parts_printed(run_as_user_ok(SPROF("record", "--wall", WAITS, "lengths", "700")).out);
    const char *tid = worker_id(parts);
    json_t *asleep = REPORT("--tid", tid, "--state", "sleep", "--by", "function");
    json_t *running = REPORT("--tid", tid, "--state", "running", "--by", "state");
    double life_ms = printed_ms(parts, "life");
    assert_near("one_long", wall_ms(row_with(asleep, "function", "one_long"), "total"),
                printed_ms(parts, "one_long"), life_ms);
    /* All but a trifle of the running is between the short waits. */
    assert_near("many_short",
                wall_ms(row_with(asleep, "function", "many_short"), "total") +
                    wall_ms(row_with(running, "state", "running"), "self"),
                printed_ms(parts, "many_short"), life_ms);
}

START_TEST(a_thread_that_shares_its_cpu_is_runnable)
{
    choose_user(_i);
    json_t *parts =
        parts_printed(run_as_user_ok(SPROF("record", "--wall", WAITS, "crowded", "500")).out);
    json_t *report = REPORT("--tid", worker_id(parts), "--state", "runnable", "--by", "function");
    double life_ms = printed_ms(parts, "life");
    ck_assert_double_gt(printed_ms(parts, "runnable"), life_ms / 3);
    assert_near("runnable", wall_ms(row_with(report, "function", "compute"), "total"),
                printed_ms(parts, "runnable"), life_ms);
}

void add_wait_tests(TCase *tests)
{
    /* Frame pointers are the default on arm64. */
    int builds = in_exact_guest() ? 1 : 2;
    add_for_each_user(tests, a_launched_thread_has_its_states_and_callers, builds);
    add_for_each_user(tests, an_attached_thread_has_them_and_one_that_never_ran_is_set_aside,
                      builds);
    if (in_exact_guest())
        return;
    add_for_each_user(tests, sockets_and_children_are_waited_for, 1);
    add_for_each_user(tests, a_thousand_short_waits_weigh_as_much_as_one_long_one, 1);
    add_for_each_user(tests, a_thread_that_shares_its_cpu_is_runnable, 1);
}
