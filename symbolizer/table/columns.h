/* The columns that views choose from. */
#ifndef SPROF_TABLE_COLUMNS_H
#define SPROF_TABLE_COLUMNS_H

#include "table/table.h"

/* Fields of CSV and JSON. */
extern const struct sprof_column sprof_field_function, sprof_field_module, sprof_field_path,
    sprof_field_file, sprof_field_line, sprof_field_declared_file, sprof_field_declared_line,
    sprof_field_source, sprof_field_address, sprof_field_thread, sprof_field_process,
    sprof_field_pid, sprof_field_tid, sprof_field_cpu, sprof_field_depth, sprof_field_command;

/* Columns of text, where names are short. A field above that has a heading is one too. */
extern const struct sprof_column sprof_text_function, sprof_text_module, sprof_text_file,
    sprof_text_line, sprof_text_command;

/* What one of the above would show for a subject that is no row's. */
struct sprof_value sprof_subject_part(struct sprof_table *table,
                                      const struct sprof_subject *subject,
                                      const struct sprof_column *column);

#define SPROF_COLUMNS(...) ((const struct sprof_column *const[]){__VA_ARGS__, NULL})

/* The list ends with NULL. */
void sprof_table_add_columns(struct sprof_table *table, const struct sprof_column *const *columns);

enum sprof_cost_columns {
    SPROF_SHOW_SELF = 1 << 0,
    SPROF_SHOW_TOTAL = 1 << 1,
    SPROF_SHOW_SAMPLES = 1 << 2,     /* where there is one event */
    SPROF_SHOW_ALL_SAMPLES = 1 << 3, /* however many there are */
};

/* Adds a group of text columns for each event. */
void sprof_table_add_cost_columns(struct sprof_table *table, unsigned shown,
                                  enum sprof_order order);

/* Adds the self and total fields of each event. */
void sprof_table_add_cost_fields(struct sprof_table *table);

/* The percentage that one of a row's costs is of its event. */
struct sprof_value sprof_row_percent(struct sprof_table *table, const struct sprof_row *row,
                                     size_t cost_index);

#endif
