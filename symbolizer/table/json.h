/* The parts of the JSON printer that other documents share. Each is NULL or false when memory runs
 * out. */
#ifndef SPROF_TABLE_JSON_H
#define SPROF_TABLE_JSON_H

#include <jansson.h>

#include "table/print.h"

json_t *sprof_text_json(const char *bytes);

/* null unless it is finite. */
json_t *sprof_real_json(double number);

/* null for a list. */
json_t *sprof_scalar_json(struct sprof_value value);

json_t *sprof_notes_json(const struct sprof_summary *summary);
json_t *sprof_ending_json(const struct sprof_ending *ending);
json_t *sprof_sampling_json(const struct sprof_sampling *sampling);

/* Writes `before`, then `json` on one line. Takes over `json`. */
bool sprof_put_json(const char *before, json_t *json, FILE *out);

/* Takes over `summary` and `events`. */
bool sprof_print_json_document(struct sprof_table *table, json_t *summary, json_t *events,
                               FILE *out);

#endif
