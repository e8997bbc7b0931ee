#include <math.h>

#include "stat/printer.h"
#include "support/clock.h"
#include "table/print.h"

static void print_heading(const struct sprof_stat_page *page)
{
    if (page->interval_count == 0)
        fprintf(page->out, "%sname,count,low,high,unit,modes,on_counter,ratio,ratio_unit\n",
                page->has_intervals ? "time_s," : "");
}

static void put_number(FILE *out, double number, int decimals)
{
    fputc(',', out);
    if (isfinite(number))
        fprintf(out, "%.*f", decimals, number);
}

static void put_figure(FILE *out, const struct sprof_figure *figure, double scale)
{
    double mean = sprof_figure_mean(figure) * scale;
    double margin = sprof_figure_margin(figure) * scale;
    put_number(out, mean, 0);
    put_number(out, mean - margin, 0);
    put_number(out, mean + margin, 0);
}

/* `start` begins each row. */
static bool print_rows(FILE *out, const struct sprof_figures *figures, const char *start)
{
    for (size_t i = 0; i < figures->run.event_count; i++) {
        const struct sprof_event *event = &figures->run.events[i];
        const struct sprof_event_figures *own = &figures->events[i];
        fputs(start, out);
        if (!sprof_put_csv_text(event->name, out))
            return false;
        put_figure(out, &own->count, 1);
        fprintf(out, ",%s,%s", sprof_event_unit(event) == SPROF_UNIT_CPU_NS ? "ns" : "",
                sprof_counted_modes(event));
        put_number(out, sprof_figure_mean(&own->on_counter), 4);
        double ratio = sprof_figure_mean(&own->ratio);
        put_number(out, ratio, 4);
        fputc(',', out);
        if (!isnan(ratio))
            fprintf(out, "%s%s", own->ratio_kind.is_percent ? "% " : "", own->ratio_kind.words);
        fputc('\n', out);
    }
    fprintf(out, "%selapsed", start);
    put_figure(out, &figures->elapsed_s, SPROF_NS_PER_S);
    fputs(",ns,,,,\n", out);
    return true;
}

static bool print_interval(const struct sprof_stat_page *page, const struct sprof_figures *figures,
                           double end_s)
{
    char start[32];
    snprintf(start, sizeof(start), "%.6f,", end_s);
    print_heading(page);
    return print_rows(page->out, figures, start);
}

/* Totals below the intervals would double a column's sum. */
static bool print_total(const struct sprof_stat_page *page, const struct sprof_figures *figures)
{
    print_heading(page);
    return page->has_intervals || print_rows(page->out, figures, "");
}

const struct sprof_stat_printer sprof_stat_csv = {"csv", false, print_interval, print_total};
