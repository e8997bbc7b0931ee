/* Intervals of time, each with its load and its hottest function. */
#include <math.h>

#include "analysis/dates.h"
#include "support/clock.h"
#include "view/intervals.h"
#include "view/view.h"

#define DAY_NS (86400 * SPROF_NS_PER_S)
/* Less of an interval holds too few samples to give its load. */
#define LEAST_RECORDED_NS (100 * SPROF_NS_PER_MS)

enum {
    BAR_WIDTH = 10,
    BAR_STEPS = 8 /* in a column */
};

/* The arguments of get_part. */
enum part {
    DATE,
    START_S,
    LENGTH_S,
    LOAD,
    PEAK_LOAD,
    PEAK_START_S,
    FUNCTION,
    MODULE,
    FUNCTION_PERCENT,
    TIME_TEXT,
    LOAD_TEXT,
    BAR_TEXT,
    PEAK_TEXT,
    PEAK_TIME_TEXT,
    FUNCTION_TEXT
};

static struct sprof_value real_value(double number)
{
    return (struct sprof_value){.kind = isnan(number) ? SPROF_VALUE_UNKNOWN : SPROF_VALUE_REAL,
                                .real = number};
}

static double load_of(const struct sprof_interval *interval)
{
    bool is_sliver =
        interval->recorded_ns < SPROF_MAX(1, SPROF_MIN(interval->length_ns / 2, LEAST_RECORDED_NS));
    return is_sliver ? NAN
                     : interval->weight * interval->cpu_ns_a_weight / (double)interval->recorded_ns;
}

static double peak_load_of(const struct sprof_interval *interval)
{
    return interval->peak_length_ns ? interval->peak_weight * interval->cpu_ns_a_weight /
                                          (double)interval->peak_length_ns
                                    : NAN;
}

/* As --time takes them, so the first interval may start before 0. */
static double seconds_of(const struct sprof_table *table, uint64_t time_ns)
{
    return (double)(int64_t)(time_ns - table->profile->window.origin_ns.value) / SPROF_NS_PER_S;
}

static bool has_dates(const struct sprof_table *table)
{
    return sprof_has_dates(&table->profile->recordings.items[0].run);
}

static const char *time_text(struct sprof_table *table, uint64_t time_ns, uint64_t length_ns,
                             bool may_have_day)
{
    if (!has_dates(table))
        return sprof_table_printf(table, "%.3f s", fmax(0, seconds_of(table, time_ns)));
    int digits = 0;
    for (uint64_t unit_ns = SPROF_NS_PER_S; length_ns % unit_ns != 0; unit_ns /= 10)
        digits++;
    bool has_day = may_have_day && length_ns * sprof_map_count(&table->all_rows) > DAY_NS;
    return sprof_table_printf(table, "%s",
                              sprof_local_time(time_ns, has_day ? "%F %T" : "%T", digits).text);
}

static const char *load_text(struct sprof_table *table, double load)
{
    return isnan(load) ? NULL : sprof_table_printf(table, "%.2f", load);
}

static const char *bar_text(struct sprof_table *table, const struct sprof_interval *interval)
{
    static const char full[] = "██████████";
    static const char *const ends[BAR_STEPS] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
    if (interval->weight <= 0)
        return "";
    int steps =
        (int)fmax(1, round(BAR_WIDTH * BAR_STEPS * interval->weight / interval->most_weight));
    return sprof_table_printf(table, "%.*s%s",
                              steps / BAR_STEPS * (int)(sizeof(full) - 1) / BAR_WIDTH, full,
                              ends[steps % BAR_STEPS]);
}

static struct sprof_value get_part(struct sprof_table *table, const struct sprof_row *row,
                                   size_t part)
{
    const struct sprof_interval *interval = sprof_row_subject(row)->detail;
    const struct sprof_function *hottest = interval->hottest.function;
    double percent = hottest ? 100 * interval->hottest_weight / interval->weight : NAN;
    bool has_peak = interval->peak_length_ns > 0;
    switch ((enum part)part) {
    case DATE:
        return sprof_text_value(
            has_dates(table)
                ? sprof_table_printf(table, "%s", sprof_iso_date(interval->start_ns).text)
                : NULL);
    case START_S:
        return real_value(seconds_of(table, interval->start_ns));
    case LENGTH_S:
        return real_value((double)interval->length_ns / SPROF_NS_PER_S);
    case LOAD:
        return real_value(load_of(interval));
    case PEAK_LOAD:
        return real_value(peak_load_of(interval));
    case PEAK_START_S:
        return real_value(has_peak ? seconds_of(table, interval->peak_start_ns) : NAN);
    case FUNCTION:
        return sprof_text_value(hottest ? hottest->name : NULL);
    case MODULE:
        return sprof_subject_part(table, &interval->hottest, &sprof_field_module);
    case FUNCTION_PERCENT:
        return real_value(percent);
    case TIME_TEXT:
        return sprof_text_value(time_text(table, interval->start_ns, interval->length_ns, true));
    case LOAD_TEXT:
        return sprof_text_value(load_text(table, load_of(interval)));
    case BAR_TEXT:
        return sprof_text_value(bar_text(table, interval));
    case PEAK_TEXT:
        return sprof_text_value(load_text(table, peak_load_of(interval)));
    case PEAK_TIME_TEXT:
        return sprof_text_value(
            has_peak ? time_text(table, interval->peak_start_ns, interval->peak_length_ns, false)
                     : NULL);
    case FUNCTION_TEXT:
        return sprof_text_value(
            hottest ? sprof_table_printf(table, "%3.0f%% %s", percent, hottest->short_name) : NULL);
    }
    return sprof_text_value(NULL);
}

#define FIELD(name, part)                                                                          \
    &(struct sprof_column)                                                                         \
    {                                                                                              \
        .field = {(name)}, .argument = (part), .flags = SPROF_COLUMN_NOT_A_KEY, .get = get_part    \
    }
#define TEXT(title, part, style)                                                                   \
    &(struct sprof_column)                                                                         \
    {                                                                                              \
        .heading = (title), .argument = (part), .flags = (style), .get = get_part                  \
    }

static bool fill_time(struct sprof_table *table, const struct sprof_view_request *request,
                      struct sprof_error *error)
{
    const unsigned figure = SPROF_COLUMN_RIGHT | SPROF_COLUMN_OPTIONAL;
    sprof_table_add_columns(
        table,
        SPROF_COLUMNS(FIELD("time", DATE), FIELD("start_s", START_S), FIELD("duration_s", LENGTH_S),
                      FIELD("load", LOAD), FIELD("peak_load", PEAK_LOAD),
                      FIELD("peak_start_s", PEAK_START_S), FIELD("function", FUNCTION),
                      FIELD("module", MODULE), FIELD("function_percent", FUNCTION_PERCENT),
                      TEXT("Time", TIME_TEXT, SPROF_COLUMN_RIGHT)));
    sprof_table_add_cost_columns(
        table, SPROF_SHOW_SELF | (request->shows_samples ? SPROF_SHOW_ALL_SAMPLES : 0),
        SPROF_ORDER_SELF);
    sprof_table_add_columns(
        table,
        SPROF_COLUMNS(TEXT("CPUs", LOAD_TEXT, figure), TEXT("", BAR_TEXT, SPROF_COLUMN_WHOLE),
                      TEXT("Peak", PEAK_TEXT, figure),
                      TEXT("Peak at", PEAK_TIME_TEXT, figure | SPROF_COLUMN_FAINT),
                      TEXT("Hottest function", FUNCTION_TEXT, 0)));
    sprof_table_add_cost_fields(table);
    if (!sprof_add_intervals(table, request->interval_ns, error))
        return false;
    /* The first few in time would answer no question, so --top gives the busiest. */
    bool wants_busiest = request->top > 0 && request->top < SIZE_MAX;
    for (size_t i = 0; wants_busiest && i < sprof_map_count(&table->all_rows); i++) {
        struct sprof_row *row = sprof_map_at(&table->all_rows, i);
        row->rank = 0;
    }
    return true;
}

const struct sprof_view sprof_view_time = {
    .name = "time",
    .needs = {.only_leaves = true, .replay = true},
    .text_rows = SIZE_MAX,
    .fill = fill_time,
};
