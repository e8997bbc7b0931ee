#include "diff/gate.h"

#include <math.h>

#include "diff/comparable.h"
#include "diff/moves.h"

/* Points above the limit at which a total does not pass, however few its samples. */
static const double CLEAR_EXCESS = 25;

/* Changes are for one run, in percent of the total before, and 0 where they are noise. */
struct findings {
    const struct sprof_runs *runs;
    double before;
    double total;
    double row;
    struct sprof_rise worst;
    double measures[SPROF_MEASURES];
    bool is_filtered;
    bool kernel_was_forbidden;
};

/* 0 too when some run does not know the measure. */
static double change_of(const struct sprof_runs *runs, enum sprof_measure measure)
{
    struct sprof_runs_cost costs[SPROF_SIDES] = {0};
    for (size_t i = 0; i < runs->evidence.count; i++) {
        const struct sprof_evidence *run = &runs->evidence.items[i];
        struct sprof_estimate estimate = run->measures[measure];
        if (isnan(estimate.cost))
            return 0;
        sprof_runs_cost_add(&costs[run->side], estimate.cost, estimate.variance);
    }
    return sprof_sure_difference(&runs->experiment, costs);
}

static bool gather(struct findings *found, const struct sprof_map *matches, bool rows_nest)
{
    const struct sprof_runs *runs = found->runs;
    if (!sprof_find_worst_rise(runs, matches, rows_nest, &found->worst))
        return false;
    struct sprof_change total = sprof_judge_total(&runs->experiment);
    found->before = total.mean[SPROF_BEFORE];
    found->total = 100 * sprof_sure_rise(&total) / found->before;
    found->row = 100 * found->worst.cost / found->before;
    for (enum sprof_measure measure = 0; measure < SPROF_MEASURES; measure++)
        found->measures[measure] = 100 * change_of(runs, measure) / found->before;
    /* A row's own cost does not depend on its callers. */
    if (!rows_nest)
        found->measures[SPROF_MEASURE_CUT] = 0;
    for (size_t i = 0; i < runs->evidence.count; i++) {
        found->is_filtered |= runs->evidence.items[i].is_filtered;
        found->kernel_was_forbidden |= runs->evidence.items[i].kernel_was_forbidden;
    }
    return true;
}

static struct sprof_error name_of(const struct sprof_match *row)
{
    const struct sprof_run_label *label = &row->label;
    const char *name = label->short_function ? label->short_function : label->file;
    name = name ? name : label->task;
    name = name ? name : label->data.text;
    name = name ? name : label->module;
    struct sprof_error text;
    sprof_error_set(&text, "%.300s", name ? name : "a row with no name");
    if (label->short_function && label->file && label->line != label->function_line)
        sprof_error_set(&text, "%s at %.300s:%u", text.message, label->file, label->line);
    return text;
}

static void describe_row(const struct findings *found, struct sprof_error *text)
{
    const struct sprof_rise *worst = &found->worst;
    *text = name_of(worst->row);
    if (worst->other_new_rows > 0)
        sprof_error_set(text, "%s with %zu more that appeared", text->message,
                        worst->other_new_rows);
    if (worst->replaced)
        sprof_error_set(text, "%s, in place of %s,", text->message,
                        name_of(worst->replaced).message);
    sprof_error_set(text, "%s rose by %.1f%% of the total", text->message, found->row);
}

static void fail(struct sprof_gate *gate, const struct findings *found, bool by_total)
{
    struct sprof_error *reason = &gate->reason;
    gate->outcome = SPROF_GATE_REGRESSION;
    struct sprof_error row = {""};
    if (found->worst.row)
        describe_row(found, &row);
    if (by_total)
        sprof_error_set(reason, "the total rose by %.1f%%, above the limit of %g%%%s%s",
                        found->total, gate->total_limit, found->worst.row ? "; " : "", row.message);
    else
        sprof_error_set(reason, "%s, above the limit of %g%%", row.message, gate->row_limit);
}

/* Samples in bursts may be too few to show a rise that they do not contradict. */
static void fail_by_whole(struct sprof_gate *gate, const struct findings *found)
{
    gate->outcome = SPROF_GATE_REGRESSION;
    sprof_error_set(&gate->reason,
                    "the runs' own %s rose by %.1f%% of the total, above the limit of %g%%",
                    found->runs->event_is_time ? "CPU time" : "counts",
                    found->measures[SPROF_MEASURE_WHOLE], gate->total_limit);
}

static void doubt_samples(struct sprof_gate *gate, const struct findings *found, double change)
{
    gate->outcome = SPROF_GATE_CANNOT_JUDGE;
    const char *remedy =
        found->kernel_was_forbidden
            ? "the kernel and brief threads are sampled only as root, or with CAP_PERFMON and "
              "CAP_BPF"
            : "sprof report on each file says what its samples cover";
    sprof_error_set(&gate->reason,
                    "the samples disagree with the runs' own %s: what got no samples %s by %.1f%% "
                    "of the total; %s",
                    found->runs->event_is_time ? "CPU time" : "counts",
                    change > 0 ? "rose" : "fell", fabs(change), remedy);
}

static void doubt_stacks(struct sprof_gate *gate, double change)
{
    gate->outcome = SPROF_GATE_CANNOT_JUDGE;
    sprof_error_set(&gate->reason,
                    "the cost in cut stacks %s by %.1f%% of the total, which changes their "
                    "callers' totals: compare without --order total",
                    change > 0 ? "rose" : "fell", fabs(change));
}

/* A rise is no regression if the cost may have been there before, out of sight. */
static void judge_rise(struct sprof_gate *gate, const struct findings *found)
{
    double unsampled = fmin(found->measures[SPROF_MEASURE_UNSAMPLED], 0);
    double cut = fmin(found->measures[SPROF_MEASURE_CUT], 0);
    double whole = found->is_filtered ? 0 : found->measures[SPROF_MEASURE_WHOLE];
    bool by_total = found->total > gate->total_limit &&
                    fmax(found->total + unsampled, whole) > gate->total_limit;
    if (by_total || found->row + unsampled + cut > gate->row_limit)
        fail(gate, found, by_total);
    else if (unsampled < 0)
        doubt_samples(gate, found, unsampled);
    else
        doubt_stacks(gate, cut);
}

/* Nor is the lack of one a pass if cost went out of sight. That counts as a row would; and as a
 * total under a filter, which it might have passed. */
static void judge_no_rise(struct sprof_gate *gate, const struct findings *found)
{
    const double *changes = found->measures;
    double unsampled = changes[SPROF_MEASURE_UNSAMPLED];
    bool whole_rose = !found->is_filtered && changes[SPROF_MEASURE_WHOLE] > gate->total_limit;
    if (unsampled > (found->is_filtered ? gate->total_limit : gate->row_limit) ||
        (whole_rose && unsampled > 0))
        doubt_samples(gate, found, unsampled);
    else if (whole_rose)
        fail_by_whole(gate, found);
    else if (changes[SPROF_MEASURE_CUT] > gate->row_limit)
        doubt_stacks(gate, changes[SPROF_MEASURE_CUT]);
    else
        gate->outcome = SPROF_GATE_PASS;
}

/* More runs must not turn a failure into a pass merely by differing from each other. */
static bool doubt_spread(struct sprof_gate *gate, const struct sprof_runs *runs,
                         const struct sprof_map *matches, bool rows_nest)
{
    struct sprof_runs steady = *runs;
    steady.experiment.ignores_spread = true;
    struct findings found = {.runs = &steady};
    if (!gather(&found, matches, rows_nest))
        return false;
    if (found.total > gate->total_limit || found.row > gate->row_limit)
        fail(gate, &found, found.total > gate->total_limit);
    else if (!found.is_filtered && found.measures[SPROF_MEASURE_WHOLE] > gate->total_limit)
        fail_by_whole(gate, &found);
    else
        return true;
    gate->outcome = SPROF_GATE_CANNOT_JUDGE;
    sprof_error_set(&gate->reason,
                    "%s, but the runs vary too much to be sure: record more of them, in turns",
                    gate->reason.message);
    return true;
}

/* What the runs really used can rule such a rise out. */
static void doubt_few_samples(struct sprof_gate *gate, const struct findings *found)
{
    const struct sprof_runs *runs = found->runs;
    double rise = sprof_judge_total(&runs->experiment).percent;
    double whole[SPROF_SIDES] = {0};
    for (size_t i = 0; i < runs->evidence.count; i++) {
        const struct sprof_evidence *run = &runs->evidence.items[i];
        whole[run->side] +=
            run->measures[SPROF_MEASURE_WHOLE].cost / (double)runs->experiment.runs[run->side];
    }
    double whole_rise = 100 * (whole[SPROF_AFTER] / whole[SPROF_BEFORE] - 1);
    if (rise <= gate->total_limit + CLEAR_EXCESS ||
        (!found->is_filtered && whole_rise <= gate->total_limit + CLEAR_EXCESS))
        return;
    gate->outcome = SPROF_GATE_CANNOT_JUDGE;
    sprof_error_set(&gate->reason,
                    "the total rose by %.1f%%, above the limit of %g%%, but the samples are too "
                    "few to be sure: record more work, or at a higher rate (-F)",
                    rise, gate->total_limit);
}

bool sprof_gate_decide(struct sprof_gate *gate, const struct sprof_runs *runs,
                       const struct sprof_map *matches, enum sprof_order order)
{
    gate->outcome = SPROF_GATE_CANNOT_JUDGE;
    gate->reason.message[0] = '\0';
    if (!sprof_runs_are_comparable(&runs->evidence, &gate->reason))
        return true;
    struct findings found = {.runs = runs};
    if (!gather(&found, matches, order == SPROF_ORDER_TOTAL))
        return false;
    if (found.total > gate->total_limit || found.row > gate->row_limit)
        judge_rise(gate, &found);
    else
        judge_no_rise(gate, &found);
    if (gate->outcome == SPROF_GATE_PASS && runs->evidence.count > SPROF_SIDES &&
        !doubt_spread(gate, runs, matches, order == SPROF_ORDER_TOTAL))
        return false;
    if (gate->outcome == SPROF_GATE_PASS)
        doubt_few_samples(gate, &found);
    if (gate->outcome == SPROF_GATE_REGRESSION && runs->evidence.count == SPROF_SIDES)
        sprof_error_set(&gate->reason,
                        "%s (with one run a side, the variation between runs can pass for this)",
                        gate->reason.message);
    return true;
}
