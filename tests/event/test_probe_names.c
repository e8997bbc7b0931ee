/* How probes and tracepoints are spelt. */
#include "event/models.h"

static const struct {
    const char *list;
    size_t count;
    const char *place; /* of the last event */
    uint64_t period;
} probes[] = {
    {"cycles,uprobe:/opt/a b,c/lib.so:f", 2, "/opt/a b,c/lib.so:f", 0},
    {"uprobe:p:f,UPROBE:p:ns::f<a, b>(int, char)", 2, "p:ns::f<a, b>(int, char)", 0},
    {"uprobe:./p:net/http.(*conn).serve/period=5,name=x/", 1, "./p:net/http.(*conn).serve", 5},
    {"{cycles,uprobe:./p:app::{{closure}}}:u", 2, "./p:app::{{closure}}", 0},
    {"uprobe:p:ns::u", 1, "p:ns::u", 0},
    {"uprobe:p:u", 1, "p:u", 0},
};

START_TEST(a_probe_s_place_may_hold_any_separator)
{
    options.event_lists = &probes[_i].list;
    options.event_list_count = 1;
    ck_assert(sprof_plan_parse(&trial.plan, model_of((struct machine){.cpu = SKYLAKE}), &options,
                               &trial.refusal));
    ck_assert_uint_eq(trial.plan.events.count, probes[_i].count);
    const struct sprof_event_request *last = &trial.plan.events.items[probes[_i].count - 1];
    ck_assert_str_eq(last->probed_place, probes[_i].place);
    ck_assert_uint_eq(last->attr.sample_period, probes[_i].period);
}

START_TEST(refusals_name_the_cause)
{
    struct machine machine = {.cpu = SKYLAKE};
    assert_contains(refusal_on(machine, "uprobe:main"), "uprobe:BINARY:FUNCTION");
    assert_contains(refusal_on(machine, "uprobe:p:f/freq=9/"), "no freq");
    assert_contains(refusal_on(machine, "uprobe:p:f"), "no uprobes");
    assert_contains(refusal_on(machine, "sched:sched_switch"), "mount -t tracefs");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_probe_s_place_may_hold_any_separator, 0, SPROF_COUNT_OF(probes));
    tcase_add_test(tests, refusals_name_the_cause);
}
