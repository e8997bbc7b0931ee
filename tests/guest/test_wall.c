/* The wall clock on arm64, beside hardware events; and where Yama forbids tracing. */
#include "e2e/recorded_loads.h"
#include "e2e/recorded_parts.h"
#include "guest/machine.h"

#define PTRACE_SCOPE "/proc/sys/kernel/yama/ptrace_scope"

START_TEST(without_the_right_to_trace_there_are_states_and_a_remedy)
{
    choose_user(0);
    ck_assert(!user_is_root());
    struct child target = start_target_as_user(ARGV((WORKLOAD("waits")), "mixed", "1500", "go"));
    put_text_file(PTRACE_SCOPE, "1");
    struct child sprof =
        start_recording_as_user(SPROF("record", "--wall", "-p", id_text(target.pid)));
    json_t *parts = run_parts(&target);
    const struct recorded *recorded = finish_recording(&sprof);
    put_text_file(PTRACE_SCOPE, "0");
    ck_assert(has_note(recorded, "kernel.yama.ptrace_scope=0"));
    json_t *report =
        run_json(SPROF("report", "--by", "wait", "--thread", "worker", "--format", "json"));
    static const char *const expected[][2] = {{"lock", "contend"}, {"sleep", "doze"}};
    for (size_t i = 0; i < SPROF_COUNT_OF(expected); i++) {
        const json_t *row = row_with(report, "state", expected[i][0]);
        ck_assert_str_eq(json_string_value(json_object_get(row, "function")), "[not sampled]");
        /* Over four deviations for the shorter: in so slow a guest, looks are 10 ms apart. */
        double true_ns = number_at(parts, expected[i][1]);
        ck_assert_double_eq_tol(number_at(row, "self/wall-clock/count"), true_ns, 0.6 * true_ns);
    }
}

void add_tests(TCase *tests)
{
    expect_exact_guest();
    add_wait_tests(tests);
    tcase_add_test(tests, without_the_right_to_trace_there_are_states_and_a_remedy);
}
