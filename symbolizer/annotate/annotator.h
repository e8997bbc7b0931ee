/* Prints the listings of any number of functions, which share the code and the branch history. */
#ifndef SPROF_ANNOTATE_ANNOTATOR_H
#define SPROF_ANNOTATE_ANNOTATOR_H

#include "annotate/listing.h"
#include "table/terminal.h"

/* It must not move once it is started. Running out of memory sets the table's `failed`. */
struct sprof_annotator {
    struct sprof_table *table;
    struct sprof_sites sites;
    struct sprof_code code;
    struct sprof_fields fields;
    struct sprof_history history;
    struct sprof_executions executions;
    struct sprof_map outcomes;
};

/* `table` is a view of functions, and gets the notes on the history. The caller clears the
 * annotator whatever the result; a zeroed one may be cleared too. */
bool sprof_annotator_start(struct sprof_annotator *annotator, struct sprof_table *table,
                           struct sprof_error *error);
void sprof_annotator_clear(struct sprof_annotator *annotator);

/* `function` is a row of the table. Without `all`, only its hot blocks are shown. */
void sprof_annotator_print(struct sprof_annotator *annotator, const struct sprof_row *function,
                           bool all, const struct sprof_terminal *terminal);

#endif
