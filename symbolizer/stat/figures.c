#include "stat/figures.h"

#include <linux/perf_event.h>
#include <math.h>

#include "analysis/counts.h"
#include "diff/statistics.h"
#include "support/clock.h"

static const double RISK = 0.05;

static void add(struct sprof_figure *figure, double value)
{
    double deviation = value - figure->mean;
    figure->mean += deviation / (double)++figure->runs;
    figure->squared_deviations += deviation * (value - figure->mean);
}

double sprof_figure_mean(const struct sprof_figure *figure)
{
    return figure->runs > 0 ? figure->mean : NAN;
}

double sprof_figure_margin(const struct sprof_figure *figure)
{
    if (figure->runs < 2)
        return NAN;
    double runs = (double)figure->runs;
    return sprof_critical_value(RISK, figure->runs - 1) *
           sqrt(figure->squared_deviations / (runs - 1) / runs);
}

static struct sprof_event_sum sum_of(const struct sprof_count *count)
{
    return (struct sprof_event_sum){.flags = count->event->flags,
                                    .enabled_ns = (double)count->enabled_ns,
                                    .running_ns = (double)count->running_ns,
                                    .active_ns = (double)count->running_ns};
}

static bool is_multiplexed(const struct sprof_count *count)
{
    struct sprof_event_sum sum = sum_of(count);
    return sprof_is_multiplexed(&sum);
}

static double scaled(const struct sprof_count *count)
{
    if (!count->counted.known || (count->running_ns == 0 && count->enabled_ns > 0))
        return NAN;
    struct sprof_event_sum sum = sum_of(count);
    return (double)count->counted.value * sprof_event_scale(&sum);
}

static double quotient(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

static void add_ratio_to_base(struct sprof_event_figures *figures, const struct sprof_count *count,
                              const struct sprof_count *base)
{
    bool saw_same_work =
        count->is_grouped_with_base || !(is_multiplexed(count) || is_multiplexed(base));
    double ratio = quotient((double)count->counted.value, (double)base->counted.value);
    figures->lacked_company |= !saw_same_work;
    figures->ratio_kind = *count->ratio;
    add(&figures->ratio, saw_same_work ? ratio * (count->ratio->is_percent ? 100 : 1) : NAN);
}

static double ghz_of(const struct sprof_counts *counts, const struct sprof_count *cycles)
{
    struct sprof_run run = {0};
    if (counts->kernel_ns.known) {
        run.tallies[SPROF_RUN_KERNEL_NS] = counts->kernel_ns;
        sprof_tally_set(&run.tallies[SPROF_RUN_USER_NS], counts->cpu_ns - counts->kernel_ns.value);
    }
    struct sprof_event_sum sum = sum_of(cycles);
    return quotient(scaled(cycles), sprof_counted_time_ns(&run, &sum));
}

static void add_ratio(struct sprof_event_figures *figures, const struct sprof_counts *counts,
                      const struct sprof_count *count)
{
    enum sprof_event_unit unit = sprof_event_unit(count->event);
    if (count->ratio) {
        add_ratio_to_base(figures, count, &counts->items[count->base]);
    } else if (unit == SPROF_UNIT_CYCLES) {
        figures->ratio_kind.words = "GHz";
        add(&figures->ratio, ghz_of(counts, count));
    } else if (unit == SPROF_UNIT_CPU_NS) {
        figures->ratio_kind.words = "CPUs busy";
        add(&figures->ratio, quotient(scaled(count), (double)counts->elapsed_ns));
    }
}

bool sprof_figures_add(struct sprof_figures *figures, const struct sprof_counts *counts)
{
    double kernel_ns = counts->kernel_ns.known ? (double)counts->kernel_ns.value : NAN;
    add(&figures->elapsed_s, (double)counts->elapsed_ns / SPROF_NS_PER_S);
    add(&figures->cpu_s, (double)counts->cpu_ns / SPROF_NS_PER_S);
    add(&figures->kernel_s, kernel_ns / SPROF_NS_PER_S);
    add(&figures->user_s, ((double)counts->cpu_ns - kernel_ns) / SPROF_NS_PER_S);
    for (size_t i = 0; i < counts->count; i++) {
        const struct sprof_count *count = &counts->items[i];
        struct sprof_event_figures *event = &figures->events[i];
        if (i == figures->run.event_count && !sprof_run_add_event(&figures->run, count->event))
            return false;
        double share =
            is_multiplexed(count) ? (double)count->running_ns / (double)count->enabled_ns : 1;
        add(&event->count, scaled(count));
        add(&event->on_counter, count->counted.known ? share : NAN);
        event->lacked_counter |= count->counted.known && share == 0;
        add_ratio(event, counts, count);
    }
    return true;
}

static double first_ratio_of(const struct sprof_figures *figures, enum perf_hw_id which)
{
    for (size_t i = 0; i < figures->run.event_count; i++) {
        const struct sprof_event *event = &figures->run.events[i];
        double ratio = sprof_figure_mean(&figures->events[i].ratio);
        if (event->type == PERF_TYPE_HARDWARE && (event->config & PERF_HW_EVENT_MASK) == which &&
            !isnan(ratio))
            return ratio;
    }
    return NAN;
}

double sprof_figures_ipc(const struct sprof_figures *figures)
{
    return first_ratio_of(figures, PERF_COUNT_HW_INSTRUCTIONS);
}

double sprof_figures_ghz(const struct sprof_figures *figures)
{
    return first_ratio_of(figures, PERF_COUNT_HW_CPU_CYCLES);
}
