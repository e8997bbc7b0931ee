#include "diff/columns.h"

#include <math.h>

static const struct sprof_diff_row *detail_of(const struct sprof_row *row)
{
    return sprof_row_subject(row)->detail;
}

const char *sprof_verdict_name(enum sprof_verdict verdict)
{
    static const char *const names[] = {
        [SPROF_NOISE] = "noise", [SPROF_MORE] = "more", [SPROF_LESS] = "less"};
    return names[verdict];
}

static const char *cost_text(struct sprof_table *table, double cost, bool is_time)
{
    static const char *const units[][2] = {{"", " ns"}, {"k", " us"}, {"M", " ms"}, {"G", " s"}};
    size_t unit = 0;
    for (; cost >= 999.5 && unit + 1 < SPROF_COUNT_OF(units); unit++)
        cost /= 1000;
    if (cost <= 0)
        return "0";
    return sprof_table_printf(table, "%.*f%s", (cost < 99.95) + (cost < 9.995), cost,
                              units[unit][is_time]);
}

static const char *change_text(struct sprof_table *table, const struct sprof_change *change)
{
    if (isnan(change->percent))
        return change->mean[SPROF_AFTER] > 0 ? "new" : "-";
    return sprof_table_printf(table, "%+.1f%%", change->percent);
}

static const char *interval_text(struct sprof_table *table, const struct sprof_change *change)
{
    if (isnan(change->high_percent))
        return change->low_percent > -100
                   ? sprof_table_printf(table, "%+.1f%% or more", change->low_percent)
                   : "too few samples";
    return sprof_table_printf(table, "%+.1f%% to %+.1f%%", change->low_percent,
                              change->high_percent);
}

const char *sprof_diff_describe(struct sprof_table *table, const struct sprof_change *change,
                                bool is_time)
{
    const char *parts[] = {cost_text(table, change->mean[SPROF_BEFORE], is_time),
                           cost_text(table, change->mean[SPROF_AFTER], is_time),
                           change_text(table, change), interval_text(table, change)};
    return table->failed
               ? NULL
               : sprof_table_printf(table, "%s -> %s, %s (%s): %s", parts[0], parts[1], parts[2],
                                    parts[3], sprof_verdict_name(change->verdict));
}

static struct sprof_value real_value(double number)
{
    return (struct sprof_value){.kind = isnan(number) ? SPROF_VALUE_UNKNOWN : SPROF_VALUE_REAL,
                                .real = number};
}

static struct sprof_value interval_value(struct sprof_table *table,
                                         const struct sprof_change *change)
{
    struct sprof_list *ends =
        sprof_arena_alloc(&table->arena, sizeof(*ends) + 2 * sizeof(*ends->values));
    table->failed |= !ends;
    if (!ends)
        return real_value(NAN);
    ends->item_count = 2;
    ends->values[0] = real_value(change->low_percent);
    ends->values[1] = real_value(change->high_percent);
    return (struct sprof_value){.kind = SPROF_VALUE_LIST, .list = ends};
}

enum part {
    FUNCTION,
    SHORT_FUNCTION,
    MODULE,
    TASK,
    DATA_TYPE,
    DATA_FIELD,
    DATA_VARIABLE,
    DATA_REASON,
    DATA_TEXT,
    BEFORE,
    AFTER,
    CHANGE,
    INTERVAL,
    LOW,
    HIGH,
    VERDICT,
    BEFORE_TEXT,
    AFTER_TEXT,
    CHANGE_TEXT,
    INTERVAL_TEXT,
};

static struct sprof_value get(struct sprof_table *table, const struct sprof_row *row, size_t part)
{
    const struct sprof_diff_row *detail = detail_of(row);
    const struct sprof_change *change = &detail->change;
    switch ((enum part)part) {
    case FUNCTION:
        return sprof_text_value(detail->label.function);
    case SHORT_FUNCTION:
        return sprof_text_value(detail->label.short_function);
    case MODULE:
        return sprof_text_value(detail->label.module);
    case TASK:
        return sprof_text_value(detail->label.task);
    case DATA_TYPE:
        return sprof_text_value(detail->label.data.type);
    case DATA_FIELD:
        return sprof_text_value(detail->label.data.field);
    case DATA_VARIABLE:
        return sprof_text_value(detail->label.data.variable);
    case DATA_REASON:
        return sprof_text_value(detail->label.data.reason);
    case DATA_TEXT:
        return sprof_text_value(detail->label.data.text);
    case BEFORE:
        return real_value(change->mean[SPROF_BEFORE]);
    case AFTER:
        return real_value(change->mean[SPROF_AFTER]);
    case CHANGE:
        return real_value(change->percent);
    case INTERVAL:
        return interval_value(table, change);
    case LOW:
        return real_value(change->low_percent);
    case HIGH:
        return real_value(change->high_percent);
    case VERDICT:
        return sprof_text_value(sprof_verdict_name(change->verdict));
    case BEFORE_TEXT:
        return sprof_text_value(cost_text(table, change->mean[SPROF_BEFORE], detail->is_time));
    case AFTER_TEXT:
        return sprof_text_value(cost_text(table, change->mean[SPROF_AFTER], detail->is_time));
    case CHANGE_TEXT:
        return sprof_text_value(change_text(table, change));
    case INTERVAL_TEXT:
        return sprof_text_value(interval_text(table, change));
    }
    return real_value(NAN);
}

#define FIELD(part, ...)                                                                           \
    {                                                                                              \
        .field = {__VA_ARGS__}, .flags = SPROF_COLUMN_NOT_A_KEY, .argument = (part), .get = get    \
    }
#define TEXT(part, title, style)                                                                   \
    {                                                                                              \
        .heading = (title), .flags = (style), .argument = (part), .get = get                       \
    }

static const struct sprof_column function = FIELD(FUNCTION, "function"),
                                 module = FIELD(MODULE, "module"), thread = FIELD(TASK, "thread"),
                                 process = FIELD(TASK, "process"), before = FIELD(BEFORE, "before"),
                                 after = FIELD(AFTER, "after"),
                                 percent = FIELD(CHANGE, "change_percent"),
                                 interval = FIELD(INTERVAL, "interval"),
                                 low = FIELD(LOW, "interval", "low"),
                                 high = FIELD(HIGH, "interval", "high"),
                                 verdict = FIELD(VERDICT, "verdict"),
                                 before_heading = TEXT(BEFORE_TEXT, "Before", SPROF_COLUMN_RIGHT),
                                 after_heading = TEXT(AFTER_TEXT, "After", SPROF_COLUMN_RIGHT),
                                 change_heading = TEXT(CHANGE_TEXT, "Change", SPROF_COLUMN_RIGHT),
                                 interval_heading = TEXT(INTERVAL_TEXT, "Interval",
                                                         SPROF_COLUMN_RIGHT | SPROF_COLUMN_FAINT),
                                 verdict_heading = TEXT(VERDICT, "Verdict", SPROF_COLUMN_RIGHT),
                                 function_heading = TEXT(SHORT_FUNCTION, "Function", 0),
                                 module_heading = TEXT(MODULE, "Module", SPROF_COLUMN_NARROW),
                                 task_heading = TEXT(TASK, "Name", 0);

static const struct sprof_column type = FIELD(DATA_TYPE, "type"),
                                 field = FIELD(DATA_FIELD, "field"),
                                 variable = FIELD(DATA_VARIABLE, "variable"),
                                 reason = FIELD(DATA_REASON, "reason"),
                                 type_heading = TEXT(DATA_TEXT, "Type", 0),
                                 field_heading = TEXT(DATA_TEXT, "Field", 0);

static void add_labels(struct sprof_table *table, const struct sprof_view *view)
{
    if (view == &sprof_view_function)
        sprof_table_add_columns(
            table, SPROF_COLUMNS(&function, &module, &module_heading, &function_heading));
    else if (view == &sprof_view_line)
        sprof_table_add_columns(table, SPROF_COLUMNS(&function, &module, &sprof_field_file,
                                                     &sprof_field_line, &sprof_text_line,
                                                     &function_heading));
    else if (view == &sprof_view_file)
        sprof_table_add_columns(
            table, SPROF_COLUMNS(&sprof_field_file, &module, &module_heading, &sprof_text_file));
    else if (view == &sprof_view_field)
        sprof_table_add_columns(table,
                                SPROF_COLUMNS(&type, &field, &variable, &reason, &field_heading));
    else if (view == &sprof_view_type)
        sprof_table_add_columns(table, SPROF_COLUMNS(&type, &reason, &type_heading));
    else if (view == &sprof_view_module)
        sprof_table_add_columns(table, SPROF_COLUMNS(&module, &module_heading));
    else
        sprof_table_add_columns(
            table, SPROF_COLUMNS(view == &sprof_view_thread ? &thread : &process, &task_heading));
}

void sprof_diff_add_columns(struct sprof_table *table, const struct sprof_view *view,
                            enum sprof_format format)
{
    sprof_table_add_columns(table, SPROF_COLUMNS(&before_heading, &after_heading, &change_heading,
                                                 &interval_heading, &verdict_heading));
    add_labels(table, view);
    sprof_table_add_columns(table, SPROF_COLUMNS(&before, &after, &percent));
    sprof_table_add_columns(table, format == SPROF_FORMAT_CSV ? SPROF_COLUMNS(&low, &high, &verdict)
                                                              : SPROF_COLUMNS(&interval, &verdict));
}
