/* What the views of data addresses share. A cell keeps no address or latency, so they read the
 * samples again, and their memory follows their rows. */
#ifndef SPROF_VIEW_ACCESS_H
#define SPROF_VIEW_ACCESS_H

#include "resolve/variables.h"
#include "view/view.h"

#define SPROF_ACCESS_NEEDS                                                                         \
    {                                                                                              \
        .data = true, .only_leaves = true, .replay = true                                          \
    }

static inline uint64_t sprof_attribute_of(const struct sprof_table *table,
                                          const struct sprof_sample *sample,
                                          enum sprof_attribute attribute)
{
    return sprof_catalog_attributes(table->profile->catalog, sample->attributes)->values[attribute];
}

/* Adds a sample to the row's costs. Once all are in, the table needs scaling, as cells have had. */
void sprof_charge_sample(const struct sprof_table *table, struct sprof_row *row,
                         const struct sprof_sample *sample);
void sprof_scale_rows(struct sprof_table *table);

/* Of loads. Zeroed, it is unknown. */
struct sprof_latency {
    double weighted_cycles;
    double weight;
};

void sprof_latency_add(struct sprof_latency *latency, const struct sprof_table *table,
                       const struct sprof_sample *sample);

/* For rows whose detail starts with a struct sprof_latency. */
void sprof_add_latency_columns(struct sprof_table *table);

/* What an address is in. */
struct sprof_datum {
    enum sprof_data_kind kind;
    const struct sprof_module *module;     /* a binary, or the name of a mapping; or NULL */
    const struct sprof_variable *variable; /* or NULL */
};

struct sprof_datum sprof_datum_of(const struct sprof_table *table,
                                  struct sprof_variables *variables,
                                  const struct sprof_sample *sample);

/* Sets the subject's attribute, module and data, which the three columns below show. */
void sprof_name_datum(struct sprof_table *table, struct sprof_datum datum,
                      struct sprof_subject *subject);

extern const struct sprof_column sprof_field_data, sprof_field_data_kind, sprof_field_data_module;

/* The name for people: never NULL, unless memory runs out. */
const char *sprof_datum_text(struct sprof_table *table, const struct sprof_subject *subject);

#endif
