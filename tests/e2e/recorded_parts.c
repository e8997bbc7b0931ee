#include "e2e/recorded_parts.h"

#include <math.h>
#include <signal.h>

#include "support/clock.h"

#define DEFAULT_PERIOD_MS (1000.0 / 999)
#define DEVIATIONS 4
/* A part's own clock also counts interrupts, and some of the calls that read it. */
#define CLOCK_ERROR 0.05

/* The variance of a share grows by these factors. */
static const struct {
    double steady;
    double in_bursts;
} clumps[] = {
    /* A burst takes up to ten samples in a row from a part of 0.5 ms. */
    [BRIEF_PARTS] = {1, 10},
    [LONG_PARTS] = {1, 20},
    /* A period that varies a little takes some samples to move from one part to the other. */
    [PARTS_IN_STEP] = {3, 5},
};

static bool is_guest;

void expect_exact_guest(void)
{
    is_guest = true;
}

bool in_exact_guest(void)
{
    return is_guest;
}

const char *load_ms(int ms)
{
    return id_text(is_guest ? ms / 2 : ms);
}

json_t *parts_printed(const char *text)
{
    json_t *parts = json_loads(text, 0, NULL);
    ck_assert_msg(json_object_size(parts) > 0, "the workload has not finished: \"%.200s\"", text);
    return keep(parts);
}

double parts_total_ms(json_t *parts)
{
    double total_ns = 0;
    for (void *part = json_object_iter(parts); part; part = json_object_iter_next(parts, part))
        total_ns += json_number_value(json_object_iter_value(part));
    return total_ns / SPROF_NS_PER_MS;
}

json_t *run_parts(struct child *target)
{
    kill(target->pid, SIGUSR1);
    struct outcome outcome = finish_program(target);
    ck_assert_msg(outcome.status == 0, "%s", outcome.err);
    return parts_printed(outcome.out);
}

json_t *report_by_function(void)
{
    return run_json(SPROF("report", "--by", "function", "--format", "json"));
}

double total_in(const json_t *report, const char *function, const char *figure)
{
    const json_t *event = json_array_get(json_object_get(report, "events"), 0);
    const json_t *row = row_with(report, "function", function);
    if (!row)
        return 0;
    const char *name = json_string_value(json_object_get(event, "name"));
    return number_at(json_object_get(json_object_get(row, "total"), name), figure);
}

static void assert_weight(const char *load, double sampled_ms, double true_ms, double draws)
{
    double allowed_ms = true_ms * (DEVIATIONS / sqrt(draws) + CLOCK_ERROR);
    ck_assert_msg(sampled_ms >= true_ms - allowed_ms &&
                      sampled_ms <= true_ms + allowed_ms + stolen_ms(),
                  "%s, as %s: the samples weigh %.0f ms, not %.0f +- %.0f", load, user_name(),
                  sampled_ms, true_ms, allowed_ms);
}

void assert_parts(const char *load, json_t *parts, enum clumping clumping)
{
    const struct sprof_event *event = &read_recorded("sprof.data")->run.events[0];
    if (is_guest)
        ck_assert_str_eq(event->name, "cycles");
    bool had_bursts = event->tallies[SPROF_EVENT_BURST_SAMPLES].value > 0;
    double true_ms = parts_total_ms(parts);
    double samples = true_ms / DEFAULT_PERIOD_MS;
    double draws = samples / (had_bursts ? clumps[clumping].in_bursts : clumps[clumping].steady);

    const json_t *report = report_by_function();
    double weight = 0;
    for (void *part = json_object_iter(parts); part; part = json_object_iter_next(parts, part))
        weight += total_in(report, json_object_iter_key(part), "count");
    ck_assert_msg(weight > 0, "%s, as %s: no part has samples", load, user_name());

    for (void *part = json_object_iter(parts); part; part = json_object_iter_next(parts, part)) {
        const char *name = json_object_iter_key(part);
        double truth = number_at(parts, name) / SPROF_NS_PER_MS / true_ms;
        double share = total_in(report, name, "count") / weight;
        double allowed = DEVIATIONS * sqrt(truth * (1 - truth) / draws);
        ck_assert_msg(fabs(share - truth) <= allowed,
                      "%s, as %s: %s has %.1f%%, not %.1f%% +- %.1f", load, user_name(), name,
                      100 * share, 100 * truth, 100 * allowed);
    }
    /* Whatever the parts' length, it is whole bursts that hit or miss the target. */
    if (is_guest || event->flags & SPROF_EVENT_IS_CLOCK)
        assert_weight(load, weight / SPROF_NS_PER_MS, true_ms,
                      had_bursts ? samples / clumps[LONG_PARTS].in_bursts : samples);
}
