/* Jansson's calls that take over a value accept NULL and fail, so one check covers both steps. */
#include <math.h>

#include "stat/printer.h"
#include "summary/ending.h"
#include "table/json.h"

static json_t *mean_json(const struct sprof_figure *figure)
{
    return sprof_real_json(sprof_figure_mean(figure));
}

static json_t *count_json(const struct sprof_figure *figure)
{
    double count = sprof_figure_mean(figure);
    return count < 0x1p63 ? json_integer(llround(count)) : sprof_real_json(count);
}

static json_t *interval_json(const struct sprof_figure *figure)
{
    double margin = sprof_figure_margin(figure);
    return isnan(margin) ? json_null()
                         : json_pack("[f f]", figure->mean - margin, figure->mean + margin);
}

static json_t *ratio_json(const struct sprof_event_figures *event)
{
    if (isnan(sprof_figure_mean(&event->ratio)))
        return json_null();
    return json_pack("{so so ss+}", "value", mean_json(&event->ratio), "interval",
                     interval_json(&event->ratio), "unit", event->ratio_kind.is_percent ? "% " : "",
                     event->ratio_kind.words);
}

static json_t *event_json(const struct sprof_event *event, const struct sprof_event_figures *own)
{
    return json_pack("{so so so ss? ss so so so}", "name", sprof_text_json(event->name), "count",
                     count_json(&own->count), "interval", interval_json(&own->count), "unit",
                     sprof_event_unit(event) == SPROF_UNIT_CPU_NS ? "ns" : NULL, "modes",
                     sprof_counted_modes(event), "on_counter", mean_json(&own->on_counter), "ratio",
                     ratio_json(own), "meaning",
                     *event->meaning ? sprof_text_json(event->meaning) : json_null());
}

/* Takes over both. */
static json_t *appended(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *events_json(const struct sprof_figures *figures)
{
    json_t *events = json_array();
    for (size_t i = 0; i < figures->run.event_count; i++)
        events = appended(events, event_json(&figures->run.events[i], &figures->events[i]));
    return events;
}

static json_t *summary_json(const struct sprof_figures *figures)
{
    json_t *notes = json_array();
    for (size_t i = 0; i < figures->run.note_count; i++)
        notes = appended(notes, sprof_text_json(figures->run.notes[i]));
    struct sprof_ending ending = sprof_ending_of(&figures->run);
    return json_pack("{sI so so so so so so so so so so}", "runs",
                     (json_int_t)figures->elapsed_s.runs, "duration_s",
                     mean_json(&figures->elapsed_s), "duration_interval_s",
                     interval_json(&figures->elapsed_s), "cpu_time_s", mean_json(&figures->cpu_s),
                     "cpu_time_interval_s", interval_json(&figures->cpu_s), "user_time_s",
                     mean_json(&figures->user_s), "kernel_time_s", mean_json(&figures->kernel_s),
                     "ipc", sprof_real_json(sprof_figures_ipc(figures)), "ghz",
                     sprof_real_json(sprof_figures_ghz(figures)), "ending",
                     sprof_ending_json(&ending), "notes", notes);
}

/* The intervals come first, one a line, so that they can be read as they are written. */
static bool print_interval(const struct sprof_stat_page *page, const struct sprof_figures *figures,
                           double end_s)
{
    json_t *interval =
        json_pack("{sf so so so}", "time_s", end_s, "duration_s", mean_json(&figures->elapsed_s),
                  "cpu_time_s", mean_json(&figures->cpu_s), "events", events_json(figures));
    bool printed = sprof_put_json(page->interval_count ? "  , " : "{\n  \"intervals\": [\n    ",
                                  interval, page->out);
    fputc('\n', page->out);
    return printed;
}

static bool print_total(const struct sprof_stat_page *page, const struct sprof_figures *figures)
{
    fputs(page->interval_count ? "  ],\n" : "{\n", page->out);
    if (!sprof_put_json("  \"summary\": ", summary_json(figures), page->out))
        return false;
    fputs(",\n  \"events\": [", page->out);
    for (size_t i = 0; i < figures->run.event_count; i++)
        if (!sprof_put_json(i ? ",\n    " : "\n    ",
                            event_json(&figures->run.events[i], &figures->events[i]), page->out))
            return false;
    fputs("\n  ]\n}\n", page->out);
    return true;
}

const struct sprof_stat_printer sprof_stat_json = {"json", true, print_interval, print_total};
