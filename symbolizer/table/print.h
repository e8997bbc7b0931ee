/* The three printers of a table. Each is false only when memory runs out. */
#ifndef SPROF_TABLE_PRINT_H
#define SPROF_TABLE_PRINT_H

#include <stdio.h>

#include "summary/summary.h"
#include "table/table.h"
#include "table/terminal.h"

enum sprof_format {
    SPROF_FORMAT_TEXT,
    SPROF_FORMAT_CSV,
    SPROF_FORMAT_JSON
};

bool sprof_print_text(struct sprof_table *table, const struct sprof_terminal *terminal);
bool sprof_print_csv(struct sprof_table *table, FILE *out);
bool sprof_print_json(struct sprof_table *table, const struct sprof_summary *summary, FILE *out);

/* One cell. */
bool sprof_put_csv_text(const char *bytes, FILE *out);

/* Whether it has a heading and, if it is optional, a value in any of the arranged rows. */
bool sprof_text_shows_column(struct sprof_table *table, const struct sprof_column *column);

#endif
