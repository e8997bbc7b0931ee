#include "table/columns.h"

#include <inttypes.h>

static const struct sprof_value UNKNOWN = {.kind = SPROF_VALUE_UNKNOWN};

/* The arguments of get_part. */
enum part {
    FUNCTION,
    SHORT_FUNCTION,
    MODULE,
    MODULE_PATH,
    SOURCE_FILE,
    LINE,
    DECLARED_FILE,
    DECLARED_LINE,
    FILE_AND_LINE,
    SOURCE_TEXT,
    ADDRESS,
    THREAD,
    PROCESS,
    PID,
    TID,
    CPU,
};

static const char *file_and_line(struct sprof_table *table, const struct sprof_subject *subject)
{
    if (!subject->file)
        return NULL;
    const char *name = sprof_sources_short_name(&table->sources, subject->file);
    return subject->line ? sprof_table_printf(table, "%s:%" PRIu32, name, subject->line) : name;
}

static struct sprof_value part_of(struct sprof_table *table, const struct sprof_subject *subject,
                                  size_t part)
{
    switch ((enum part)part) {
    case FUNCTION:
        return sprof_text_value(subject->function ? subject->function->name : NULL);
    case SHORT_FUNCTION:
        return sprof_text_value(subject->function ? subject->function->short_name : NULL);
    case MODULE:
        return sprof_text_value(subject->module ? sprof_module_name(subject->module) : NULL);
    case MODULE_PATH:
        return sprof_text_value(subject->module->path);
    case SOURCE_FILE:
        return sprof_text_value(subject->file);
    case LINE:
        return sprof_integer_value(subject->line > 0, subject->line);
    case DECLARED_FILE:
        return sprof_text_value(subject->function->file);
    case DECLARED_LINE:
        return sprof_integer_value(subject->function->line > 0, subject->function->line);
    case FILE_AND_LINE:
        return sprof_text_value(file_and_line(table, subject));
    case SOURCE_TEXT:
        return sprof_text_value(sprof_sources_line(&table->sources, subject->file, subject->line));
    case ADDRESS:
        return (struct sprof_value){.kind = SPROF_VALUE_ADDRESS, .integer = subject->address};
    case THREAD:
        return sprof_text_value(subject->thread);
    case PROCESS:
        return sprof_text_value(subject->process);
    case PID:
        return sprof_integer_value(subject->pid >= 0, (uint64_t)subject->pid);
    case TID:
        return sprof_integer_value(subject->tid >= 0, (uint64_t)subject->tid);
    case CPU:
        return sprof_integer_value(subject->cpu != SPROF_UNKNOWN_CPU, subject->cpu);
    }
    return UNKNOWN;
}

static struct sprof_value get_part(struct sprof_table *table, const struct sprof_row *row,
                                   size_t part)
{
    return part_of(table, sprof_row_subject(row), part);
}

static struct sprof_value get_depth(struct sprof_table *table, const struct sprof_row *row,
                                    size_t unused)
{
    (void)table;
    (void)unused;
    return sprof_integer_value(true, row->depth);
}

struct sprof_value sprof_subject_part(struct sprof_table *table,
                                      const struct sprof_subject *subject,
                                      const struct sprof_column *column)
{
    return part_of(table, subject, column->argument);
}

#define COLUMN(name, title, part, style)                                                           \
    {                                                                                              \
        .field = {(name)}, .heading = (title), .flags = (style), .argument = (part),               \
        .get = get_part                                                                            \
    }

const struct sprof_column
    sprof_field_function = COLUMN("function", NULL, FUNCTION, 0),
    sprof_field_module = COLUMN("module", NULL, MODULE, 0),
    sprof_field_path = COLUMN("path", "Path", MODULE_PATH, SPROF_COLUMN_KEEP_END),
    sprof_field_file = COLUMN("file", NULL, SOURCE_FILE, 0),
    sprof_field_line = COLUMN("line", NULL, LINE, 0),
    sprof_field_declared_file = COLUMN("file", NULL, DECLARED_FILE, 0),
    sprof_field_declared_line = COLUMN("line", NULL, DECLARED_LINE, 0),
    sprof_field_source =
        COLUMN("source", "Source", SOURCE_TEXT, SPROF_COLUMN_NOT_A_KEY | SPROF_COLUMN_OPTIONAL),
    sprof_field_address = COLUMN("address", "Address", ADDRESS, SPROF_COLUMN_RIGHT),
    sprof_field_thread = COLUMN("thread", "Thread", THREAD, 0),
    sprof_field_process = COLUMN("process", "Process", PROCESS, 0),
    sprof_field_pid = COLUMN("pid", "PID", PID, SPROF_COLUMN_RIGHT),
    sprof_field_tid = COLUMN("tid", "TID", TID, SPROF_COLUMN_RIGHT),
    sprof_field_cpu = COLUMN("cpu", "CPU", CPU, SPROF_COLUMN_RIGHT),
    sprof_field_depth = {.field = {"depth"}, .get = get_depth},
    sprof_field_command = COLUMN("process", NULL, PROCESS, 0),
    sprof_text_command = COLUMN(NULL, "Command", PROCESS, 0),
    sprof_text_function = COLUMN(NULL, "Function", SHORT_FUNCTION, SPROF_COLUMN_GUIDED),
    sprof_text_module = COLUMN(NULL, "Module", MODULE, SPROF_COLUMN_FAINT | SPROF_COLUMN_NARROW),
    sprof_text_file = COLUMN(NULL, "File", SOURCE_FILE, SPROF_COLUMN_KEEP_END),
    sprof_text_line = COLUMN(NULL, "Line", FILE_AND_LINE, SPROF_COLUMN_KEEP_END);

static void add_column(struct sprof_table *table, struct sprof_column column)
{
    table->failed |= !sprof_vec_push(&table->columns, column);
}

void sprof_table_add_columns(struct sprof_table *table, const struct sprof_column *const *columns)
{
    for (; *columns; columns++)
        add_column(table, **columns);
}

static struct sprof_value get_samples(struct sprof_table *table, const struct sprof_row *row,
                                      size_t cost_index)
{
    (void)table;
    return sprof_integer_value(true, row->costs[cost_index].samples);
}

static struct sprof_value get_count(struct sprof_table *table, const struct sprof_row *row,
                                    size_t cost_index)
{
    (void)table;
    return sprof_integer_value(true, row->costs[cost_index].count);
}

struct sprof_value sprof_row_percent(struct sprof_table *table, const struct sprof_row *row,
                                     size_t cost_index)
{
    const struct sprof_profile *profile = table->profile;
    uint64_t whole = profile->events.items[cost_index % profile->events.count].kept.count;
    if (whole == 0)
        return UNKNOWN;
    double percent = 100 * (double)row->costs[cost_index].count / (double)whole;
    struct sprof_cost cost = row->costs[cost_index];
    return (struct sprof_value){.kind = SPROF_VALUE_PERCENT,
                                .is_rough = cost.samples > 0 &&
                                            !sprof_is_firm((double)cost.count, cost.variance),
                                .percent = percent};
}

void sprof_table_add_cost_columns(struct sprof_table *table, unsigned shown, enum sprof_order order)
{
    size_t event_count = table->profile->events.count;
    for (size_t event = 0; event < event_count; event++) {
        for (enum sprof_order side = SPROF_ORDER_SELF; side <= SPROF_ORDER_TOTAL; side++) {
            if (!(shown & (side == SPROF_ORDER_SELF ? SPROF_SHOW_SELF : SPROF_SHOW_TOTAL)))
                continue;
            add_column(
                table,
                (struct sprof_column){
                    .heading = side == SPROF_ORDER_SELF ? "Self" : "Total",
                    .group = event_count > 1 ? table->profile->events.items[event].name : NULL,
                    .flags = SPROF_COLUMN_RIGHT | (side == order ? SPROF_COLUMN_HEAT : 0),
                    .argument = sprof_cost_index(table, side, event),
                    .get = sprof_row_percent});
        }
        if (shown & SPROF_SHOW_ALL_SAMPLES || (event_count == 1 && shown & SPROF_SHOW_SAMPLES))
            add_column(table,
                       (struct sprof_column){.heading = "Samples",
                                             .group = event_count > 1
                                                          ? table->profile->events.items[event].name
                                                          : NULL,
                                             .flags = SPROF_COLUMN_RIGHT | SPROF_COLUMN_FAINT,
                                             .argument = sprof_cost_index(table, order, event),
                                             .get = get_samples});
    }
}

void sprof_table_add_cost_fields(struct sprof_table *table)
{
    static const struct sprof_column measures[] = {
        {.field[2] = "samples", .get = get_samples},
        {.field[2] = "count", .get = get_count},
        {.field[2] = "percent", .get = sprof_row_percent}};
    for (size_t event = 0; event < table->profile->events.count; event++) {
        for (enum sprof_order side = SPROF_ORDER_SELF; side <= SPROF_ORDER_TOTAL; side++) {
            for (size_t i = 0; i < SPROF_COUNT_OF(measures); i++) {
                struct sprof_column column = measures[i];
                column.field[0] = side == SPROF_ORDER_SELF ? "self" : "total";
                column.field[1] = table->profile->events.items[event].name;
                column.flags = SPROF_COLUMN_NOT_A_KEY;
                column.argument = sprof_cost_index(table, side, event);
                add_column(table, column);
            }
        }
    }
}
