/* The figures of counted runs: scaled counts and ratios, each as a mean with its interval. */
#ifndef SPROF_STAT_FIGURES_H
#define SPROF_STAT_FIGURES_H

#include "sprof/counting.h"

/* One figure over the runs. Zeroed, it has none. */
struct sprof_figure {
    size_t runs;
    double mean; /* NAN once any run's value was unknown */
    double squared_deviations;
};

/* These two are NAN when unknown. The mean is within the margin of the true one with a confidence
 * of 95%, if the runs are independent. */
double sprof_figure_mean(const struct sprof_figure *figure);
double sprof_figure_margin(const struct sprof_figure *figure);

struct sprof_event_figures {
    struct sprof_figure count;
    struct sprof_figure on_counter; /* the share of the time; below 1, the count is an estimate */
    struct sprof_figure ratio;
    struct sprof_ratio ratio_kind; /* its words are NULL when it has none */
    bool lacked_counter;           /* it opened, but some run gave it no time on one */
    bool lacked_company;           /* it and its base were multiplexed apart */
};

/* Zeroed, it has no run. */
struct sprof_figures {
    struct sprof_run run; /* a copy of the events, one for each count; and the notes and ending */
    struct sprof_figure elapsed_s;
    struct sprof_figure cpu_s;
    struct sprof_figure user_s;
    struct sprof_figure kernel_s;
    struct sprof_event_figures events[SPROF_MAX_EVENTS];
};

/* False when memory runs out. */
bool sprof_figures_add(struct sprof_figures *figures, const struct sprof_counts *counts);

/* Of the first event that gives it. NAN when none does. */
double sprof_figures_ipc(const struct sprof_figures *figures);
double sprof_figures_ghz(const struct sprof_figures *figures);

#endif
