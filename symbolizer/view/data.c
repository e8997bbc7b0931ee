/* Costs by the variable or the kind of memory that each sample's address is in. */
#include "load/load.h"
#include "view/access.h"

/* A smaller share is left to its row. */
static const double LEAST_NOTED_SHARE = 0.01;

struct filling {
    struct sprof_table *table;
    struct sprof_variables variables;
    struct sprof_map rows;      /* by datum */
    struct sprof_map namesakes; /* by subject: a binary's data may be a mapping too */
    struct sprof_cost unmapped;
};

static struct sprof_row **slot_in(struct filling *filling, struct sprof_map *rows, const void *key,
                                  size_t size)
{
    struct sprof_row **slot = (struct sprof_row **)sprof_map_put(rows, key, size, NULL);
    filling->table->failed |= !slot;
    return slot;
}

static struct sprof_row *named_row(struct filling *filling, struct sprof_datum datum)
{
    struct sprof_subject subject = {.address = datum.variable ? datum.variable->start : 0};
    sprof_name_datum(filling->table, datum, &subject);
    struct sprof_row **row = slot_in(filling, &filling->namesakes, &subject, sizeof(subject));
    const struct sprof_latency none = {0};
    if (row && !*row)
        *row = sprof_table_detailed_row(filling->table, subject, &none, sizeof(none));
    return row ? *row : NULL;
}

static bool take_sample(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    struct filling *filling = context;
    struct sprof_table *table = filling->table;
    struct sprof_datum datum = sprof_datum_of(table, &filling->variables, sample);
    const uintptr_t key[] = {datum.kind, (uintptr_t)datum.module, (uintptr_t)datum.variable};
    struct sprof_row **row = slot_in(filling, &filling->rows, key, sizeof(key));
    if (row && !*row)
        *row = named_row(filling, datum);
    if (!row || !*row || filling->variables.failed)
        return sprof_out_of_memory(error);
    sprof_charge_sample(table, *row, sample);
    sprof_latency_add(sprof_row_subject(*row)->detail, table, sample);
    if (datum.kind == SPROF_DATA_UNMAPPED && sample->event == table->profile->lead_event)
        filling->unmapped.count += sample->weight;
    return true;
}

static struct sprof_value get_text(struct sprof_table *table, const struct sprof_row *row,
                                   size_t argument)
{
    (void)argument;
    return sprof_text_value(sprof_datum_text(table, sprof_row_subject(row)));
}

static struct sprof_value get_address(struct sprof_table *table, const struct sprof_row *row,
                                      size_t argument)
{
    (void)table, (void)argument;
    uint64_t address = sprof_row_subject(row)->address;
    return (struct sprof_value){.kind = address ? SPROF_VALUE_ADDRESS : SPROF_VALUE_UNKNOWN,
                                .integer = address};
}

static void add_columns(struct sprof_table *table)
{
    const struct sprof_column kind = {
        .heading = "Kind", .flags = SPROF_COLUMN_FAINT, .get = sprof_field_data_kind.get};
    const struct sprof_column module = {.heading = "Module",
                                        .flags = SPROF_COLUMN_FAINT | SPROF_COLUMN_NARROW |
                                                 SPROF_COLUMN_OPTIONAL,
                                        .get = sprof_field_data_module.get};
    const struct sprof_column address = {.field = {"address"}, .get = get_address};
    const struct sprof_column text = {
        .heading = "Data", .flags = SPROF_COLUMN_KEEP_END, .get = get_text};
    sprof_table_add_cost_columns(table, SPROF_SHOW_SELF | SPROF_SHOW_SAMPLES, SPROF_ORDER_SELF);
    sprof_table_add_columns(table, SPROF_COLUMNS(&sprof_field_data, &sprof_field_data_kind,
                                                 &sprof_field_data_module, &address));
    sprof_add_latency_columns(table);
    sprof_table_add_columns(table, SPROF_COLUMNS(&kind, &module, &text));
    sprof_table_add_cost_fields(table);
}

static bool fill_data(struct sprof_table *table, const struct sprof_view_request *request,
                      struct sprof_error *error)
{
    (void)request;
    struct sprof_profile *profile = table->profile;
    add_columns(table);
    struct filling filling = {
        .table = table,
        .variables = {.catalog = profile->catalog, .resolver = profile->resolver},
        .rows = SPROF_MAP_OF(struct sprof_row *),
        .namesakes = SPROF_MAP_OF(struct sprof_row *)};
    bool ok = sprof_profile_replay(profile, (struct sprof_sink){&filling, take_sample}, "--by data",
                                   error);
    sprof_scale_rows(table);
    if (sprof_cost_share(filling.unmapped, profile->events.items[profile->lead_event].kept) >=
        LEAST_NOTED_SHARE)
        sprof_table_note(table, "[unknown] data is in no mapping that the kernel reported, as just "
                                "after realloc has moved a large block");
    sprof_map_clear(&filling.rows);
    sprof_map_clear(&filling.namesakes);
    sprof_variables_clear(&filling.variables);
    return ok;
}

const struct sprof_view sprof_view_data = {
    .name = "data", .needs = SPROF_ACCESS_NEEDS, .fill = fill_data};
