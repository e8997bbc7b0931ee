/* Costs by the data that was touched, over all functions; and the functions that touch some. */
#include "view/field.h"

#include <string.h>

#include "resolve/names.h"

/* Smaller reasons are left to the rows. */
static const double LEAST_NOTED_SHARE = 0.005;

const char *sprof_field_text(struct sprof_table *table, const struct sprof_field *field)
{
    if (!field->layout)
        return NULL;
    struct sprof_name brief;
    sprof_name_shorten(&brief, field->layout->name, 1);
    const char *type = table->profile->input->full_names ? field->layout->name : brief.text;
    if (field->variable && !field->path)
        return sprof_table_printf(table, "%s (%s)", field->variable, type);
    return sprof_table_printf(table, "%s%s%s", field->variable ? field->variable : type,
                              field->path ? "." : "", field->path ? field->path : "");
}

static bool equals(const char *text, size_t length, const char *other, size_t other_length)
{
    return length == other_length && memcmp(text, other, length) == 0;
}

int sprof_type_match(const char *type, const char *typed, size_t length)
{
    static const char *const keywords[] = {"struct ", "class ", "union "};
    for (size_t i = 0; i < SPROF_COUNT_OF(keywords); i++) {
        size_t skipped = strlen(keywords[i]);
        if (length > skipped && memcmp(typed, keywords[i], skipped) == 0)
            return sprof_type_match(type, typed + skipped, length - skipped);
    }
    if (equals(type, strlen(type), typed, length))
        return 3;
    size_t stem = strcspn(type, "<");
    for (size_t start = 0; start < stem; start++) {
        if ((start == 0 || type[start - 1] == ':') &&
            (equals(type + start, stem - start, typed, length) ||
             equals(type + start, strlen(type + start), typed, length)))
            return 2;
    }
    return strlen(type) == length && strncasecmp(type, typed, length) == 0; /* Pascal */
}

void sprof_note_causes(struct sprof_table *table, const struct sprof_causes *causes)
{
    const struct sprof_profile *profile = table->profile;
    if (causes->is_estimate)
        sprof_table_note(table, SPROF_ESTIMATE_NOTE);
    struct sprof_cost costs[SPROF_FIELD_STATUS_COUNT] = {0};
    for (size_t i = 0; i < profile->cells.count; i++)
        if (profile->cells.items[i].cell.event == profile->lead_event)
            sprof_costs_add(&costs[causes->of_cells.items[i].field.status],
                            &profile->cells.items[i].cost, 1);
    const char *list = NULL;
    for (enum sprof_field_status status = 0; status < SPROF_FIELD_STATUS_COUNT; status++) {
        if (status == SPROF_FIELD_NAMED || costs[status].count == 0)
            continue;
        double share =
            sprof_cost_share(costs[status], profile->events.items[profile->lead_event].kept);
        if (share >= LEAST_NOTED_SHARE)
            list = sprof_table_printf(table, "%s%s%s (%.1f%%)", list ? list : "", list ? "; " : "",
                                      sprof_field_reason(status), 100 * share);
    }
    if (list)
        sprof_table_note(table, "%s without a field: %s",
                         profile->events.items[profile->lead_event].name, list);
}

enum part {
    TYPE,
    FIELD,
    VARIABLE,
    REASON,
    TEXT,
    MODULE,
    OFFSET,
    SIZE
};

static struct sprof_value get(struct sprof_table *table, const struct sprof_row *row, size_t part)
{
    (void)table;
    const struct sprof_data_label *label = sprof_row_subject(row)->detail;
    const char *texts[] = {
        label->type,   label->field, label->variable,
        label->reason, label->text,  label->module ? sprof_module_name(label->module) : NULL};
    if (part <= MODULE)
        return sprof_text_value(texts[part]);
    return part == OFFSET ? sprof_integer_value(label->field, label->offset)
                          : sprof_integer_value(label->size > 0, label->size);
}

static const struct sprof_column
    type_column = {.field = {"type"}, .argument = TYPE, .get = get},
    field_column = {.field = {"field"}, .argument = FIELD, .get = get},
    variable_column = {.field = {"variable"}, .argument = VARIABLE, .get = get},
    reason_column = {.field = {"reason"}, .argument = REASON, .get = get},
    offset_column = {{"offset"}, "Offset", NULL, SPROF_COLUMN_RIGHT | SPROF_COLUMN_FAINT,
                     OFFSET,     get},
    size_column = {{"size"}, "Size", NULL, SPROF_COLUMN_RIGHT | SPROF_COLUMN_FAINT, SIZE, get},
    module_column = {{"module"}, "Module", NULL, SPROF_COLUMN_NARROW | SPROF_COLUMN_FAINT,
                     MODULE,     get},
    field_heading = {.heading = "Field", .argument = TEXT, .get = get},
    type_heading = {.heading = "Type", .argument = TEXT, .get = get};

static struct sprof_data_label label_of(struct sprof_table *table, const struct sprof_field *field)
{
    const char *reason = sprof_field_reason(field->status);
    if (!field->layout)
        return (struct sprof_data_label){.reason = reason,
                                         .text = sprof_table_printf(table, "[%s]", reason)};
    return (struct sprof_data_label){
        .type = sprof_table_intern(table, field->layout->name),
        .field = field->path ? sprof_table_intern(table, field->path) : NULL,
        .variable = field->variable ? sprof_table_intern(table, field->variable) : NULL,
        .text = sprof_field_text(table, field),
        .offset = field->offset,
        .size = field->size};
}

static struct sprof_row *row_for(struct sprof_table *table, struct sprof_map *rows,
                                 const struct sprof_field *field, const struct sprof_module *module)
{
    const uint64_t key[] = {field->status, (uintptr_t)field->layout, (uintptr_t)field->path,
                            (uintptr_t)field->variable, field->offset};
    struct sprof_row **row = (struct sprof_row **)sprof_map_put(rows, key, sizeof(key), NULL);
    table->failed |= !row;
    if (!row)
        return NULL;
    if (*row) {
        struct sprof_data_label *label = sprof_row_subject(*row)->detail;
        label->module = label->module == module ? module : NULL;
        return *row;
    }
    struct sprof_data_label label = label_of(table, field);
    label.module = module;
    *row = sprof_table_detailed_row(table, (struct sprof_subject){0}, &label, sizeof(label));
    /* What touched no data is only there to complete the sum. */
    if (*row)
        (*row)->rank = field->status != SPROF_FIELD_NO_ACCESS;
    return *row;
}

static void charge_data(struct sprof_table *table, bool by_type)
{
    struct sprof_profile *profile = table->profile;
    struct sprof_causes causes;
    struct sprof_map rows = SPROF_MAP_OF(struct sprof_row *);
    table->failed |= !sprof_find_causes(&causes, profile);
    for (size_t i = 0; !table->failed && i < profile->cells.count; i++) {
        const struct sprof_cause *cause = &causes.of_cells.items[i];
        struct sprof_field field = cause->field;
        if (by_type && field.layout)
            field = (struct sprof_field){
                .status = field.status, .layout = field.layout, .size = field.layout->size};
        struct sprof_row *row = row_for(
            table, &rows, &field,
            cause->module == SPROF_NO_ID ? NULL : sprof_profile_module(profile, cause->module));
        if (row)
            sprof_charge_cell(table, row, &profile->cells.items[i]);
    }
    if (!table->failed)
        sprof_note_causes(table, &causes);
    sprof_map_clear(&rows);
    sprof_causes_clear(&causes);
}

static bool fill_data(struct sprof_table *table, const struct sprof_view_request *request,
                      struct sprof_error *error)
{
    (void)error;
    bool by_type = request->view == &sprof_view_type;
    sprof_table_add_cost_columns(table, SPROF_SHOW_SELF | SPROF_SHOW_SAMPLES, SPROF_ORDER_SELF);
    sprof_table_add_columns(table,
                            by_type ? SPROF_COLUMNS(&type_column, &size_column, &module_column,
                                                    &reason_column, &type_heading)
                                    : SPROF_COLUMNS(&type_column, &field_column, &variable_column,
                                                    &offset_column, &size_column, &module_column,
                                                    &reason_column, &field_heading));
    sprof_table_add_cost_fields(table);
    charge_data(table, by_type);
    return true;
}

/* A path also means what lies within it. */
static int field_match(const struct sprof_field *field, const char *typed)
{
    if (!field->layout)
        return 0;
    int best = 0;
    for (const char *dot = typed; dot; dot = strchr(dot + 1, '.')) {
        size_t owner = dot == typed ? strlen(typed) : (size_t)(dot - typed);
        const char *path = dot == typed ? "" : dot + 1;
        size_t length = strlen(path);
        if (length > 0 && (!field->path || strncmp(field->path, path, length) != 0 ||
                           (field->path[length] && field->path[length] != '.')))
            continue;
        int match = sprof_type_match(field->layout->name, typed, owner);
        int as_variable = field->variable ? sprof_type_match(field->variable, typed, owner) : 0;
        best = SPROF_MAX(best, SPROF_MAX(match, as_variable));
    }
    return best;
}

static void charge_user(struct sprof_table *table, const struct sprof_cause *cause,
                        const struct sprof_cell_cost *cost)
{
    struct sprof_place place;
    table->failed |= !sprof_profile_place_at(table->profile, cause->module, cause->offset, &place);
    if (table->failed)
        return;
    struct sprof_subject subject = sprof_function_subject(table->profile, &place.frames[0]);
    struct sprof_row *row = sprof_table_row(table, &subject);
    if (row)
        sprof_charge_cell(table, row, cost);
}

static bool fill_users(struct sprof_table *table, const struct sprof_view_request *request,
                       struct sprof_error *error)
{
    const struct sprof_profile *profile = table->profile;
    const char *name = request->argument;
    sprof_table_add_cost_columns(table, SPROF_SHOW_SELF | SPROF_SHOW_SAMPLES, SPROF_ORDER_SELF);
    sprof_table_add_columns(table, sprof_function_columns);
    sprof_table_add_cost_fields(table);
    struct sprof_causes causes;
    table->failed |= !sprof_find_causes(&causes, table->profile);
    int best = 0;
    for (size_t i = 0; !table->failed && *name && i < profile->cells.count; i++) {
        int match = field_match(&causes.of_cells.items[i].field, name);
        best = SPROF_MAX(best, match);
    }
    for (size_t i = 0; !table->failed && best > 0 && i < profile->cells.count; i++)
        if (field_match(&causes.of_cells.items[i].field, name) == best)
            charge_user(table, &causes.of_cells.items[i], &profile->cells.items[i]);
    if (!table->failed)
        sprof_note_causes(table, &causes);
    sprof_causes_clear(&causes);
    table->title = sprof_table_printf(table, "Functions that touch %s", name);
    return best > 0 || table->failed ||
           sprof_fail(error,
                      "no sample is of a type or field called \"%s\": --by field lists them, and "
                      "with --focus those under one function",
                      name);
}

const struct sprof_view sprof_view_field = {
    .name = "field", .needs.only_leaves = true, .fill = fill_data};
const struct sprof_view sprof_view_type = {
    .name = "type", .needs.only_leaves = true, .fill = fill_data};
const struct sprof_view sprof_view_field_users = {
    .name = "callers", .needs.only_leaves = true, .fill = fill_users};
