#include "view/access.h"

#include "analysis/counts.h"

void sprof_charge_sample(const struct sprof_table *table, struct sprof_row *row,
                         const struct sprof_sample *sample)
{
    /* An event that follows its group's leader has no samples of its own. */
    bool is_sample = table->profile->events.items[sample->event].kept.samples > 0;
    struct sprof_cost cost = {is_sample, sample->weight,
                              (double)sample->weight * (double)sample->weight};
    for (enum sprof_order order = SPROF_ORDER_SELF; order <= SPROF_ORDER_TOTAL; order++)
        sprof_costs_add(&row->costs[sprof_cost_index(table, order, sample->event)], &cost, 1);
}

void sprof_scale_rows(struct sprof_table *table)
{
    const struct sprof_profile *profile = table->profile;
    for (size_t event = 0; event < profile->events.count; event++) {
        double scale = sprof_mean_scale(profile, profile->events.items[event].name);
        for (size_t i = 0; i < sprof_map_count(&table->all_rows); i++) {
            struct sprof_row *row = sprof_map_at(&table->all_rows, i);
            for (enum sprof_order order = SPROF_ORDER_SELF; order <= SPROF_ORDER_TOTAL; order++)
                sprof_scale_cost(&row->costs[sprof_cost_index(table, order, event)], scale);
        }
    }
}

void sprof_latency_add(struct sprof_latency *latency, const struct sprof_table *table,
                       const struct sprof_sample *sample)
{
    if (sample->data.latency == 0 ||
        !(sprof_attribute_of(table, sample, SPROF_ATTRIBUTE_ACCESS) & SPROF_ACCESS_LOAD))
        return;
    latency->weighted_cycles += (double)sample->weight * (double)sample->data.latency;
    latency->weight += (double)sample->weight;
}

static struct sprof_value get_latency(struct sprof_table *table, const struct sprof_row *row,
                                      size_t is_text)
{
    const struct sprof_latency *latency = sprof_row_subject(row)->detail;
    if (latency->weight == 0)
        return sprof_text_value(NULL);
    double mean = latency->weighted_cycles / latency->weight;
    return is_text ? sprof_text_value(sprof_table_printf(table, "%.0f cycles", mean))
                   : (struct sprof_value){.kind = SPROF_VALUE_REAL, .real = mean};
}

void sprof_add_latency_columns(struct sprof_table *table)
{
    static const struct sprof_column field = {
        .field = {"mean_latency"}, .flags = SPROF_COLUMN_NOT_A_KEY, .get = get_latency};
    static const struct sprof_column text = {.heading = "Latency",
                                             .flags = SPROF_COLUMN_RIGHT | SPROF_COLUMN_OPTIONAL |
                                                      SPROF_COLUMN_NOT_A_KEY,
                                             .argument = true,
                                             .get = get_latency};
    sprof_table_add_columns(table, SPROF_COLUMNS(&field, &text));
}

struct sprof_datum sprof_datum_of(const struct sprof_table *table,
                                  struct sprof_variables *variables,
                                  const struct sprof_sample *sample)
{
    struct sprof_datum datum = {
        .kind = (enum sprof_data_kind)sprof_attribute_of(table, sample, SPROF_ATTRIBUTE_DATA_KIND)};
    uint64_t module = sprof_attribute_of(table, sample, SPROF_ATTRIBUTE_DATA_MODULE);
    if (datum.kind == SPROF_DATA_NONE || module == 0)
        return datum;
    datum.module = sprof_profile_module(table->profile, (uint32_t)module - 1);
    datum.variable = sprof_find_variable(variables, sample->attributes, &sample->data);
    if (datum.variable)
        datum.kind = SPROF_DATA_GLOBAL;
    return datum;
}

void sprof_name_datum(struct sprof_table *table, struct sprof_datum datum,
                      struct sprof_subject *subject)
{
    subject->attribute = datum.kind;
    if (datum.kind == SPROF_DATA_GLOBAL)
        subject->module = datum.module;
    if (datum.variable) {
        struct sprof_name name;
        sprof_name_variable(&name, datum.variable);
        subject->data = sprof_table_intern(table, name.text);
    } else if (datum.module && datum.kind != SPROF_DATA_GLOBAL) {
        subject->data = sprof_table_intern(table, datum.module->path);
    } else if (datum.kind == SPROF_DATA_STACK || datum.kind == SPROF_DATA_HEAP) {
        subject->data = datum.kind == SPROF_DATA_STACK ? "[stack]" : "[heap]";
    }
}

const char *sprof_datum_text(struct sprof_table *table, const struct sprof_subject *subject)
{
    if (subject->attribute == SPROF_DATA_NONE)
        return "[no address]";
    if (!subject->data)
        return subject->attribute == SPROF_DATA_GLOBAL ? "[no symbol]" : "[unknown]";
    if (subject->attribute == SPROF_DATA_MAPPING_OR_HEAP)
        return sprof_table_printf(table, "%s or [heap]", subject->data);
    if (subject->attribute != SPROF_DATA_GLOBAL || table->profile->input->full_names)
        return subject->data;
    struct sprof_name brief;
    sprof_name_shorten(&brief, subject->data, 1);
    return sprof_table_intern(table, brief.text);
}

static struct sprof_value get_data(struct sprof_table *table, const struct sprof_row *row,
                                   size_t argument)
{
    (void)table, (void)argument;
    return sprof_text_value(sprof_row_subject(row)->data);
}

static struct sprof_value get_kind(struct sprof_table *table, const struct sprof_row *row,
                                   size_t argument)
{
    (void)table, (void)argument;
    static const char *const names[SPROF_DATA_KIND_COUNT] = {[SPROF_DATA_GLOBAL] = "global",
                                                             [SPROF_DATA_STACK] = "stack",
                                                             [SPROF_DATA_HEAP] = "heap",
                                                             [SPROF_DATA_MAPPING] = "mapping",
                                                             [SPROF_DATA_MAPPING_OR_HEAP] =
                                                                 "mapping or heap"};
    return sprof_text_value(names[sprof_row_subject(row)->attribute]);
}

static struct sprof_value get_module(struct sprof_table *table, const struct sprof_row *row,
                                     size_t argument)
{
    (void)table, (void)argument;
    const struct sprof_module *module = sprof_row_subject(row)->module;
    return sprof_text_value(module ? sprof_module_name(module) : NULL);
}

const struct sprof_column sprof_field_data = {.field = {"data"}, .get = get_data},
                          sprof_field_data_kind = {.field = {"kind"}, .get = get_kind},
                          sprof_field_data_module = {.field = {"module"}, .get = get_module};
