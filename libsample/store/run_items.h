/* The items that hold a run. */
#ifndef SPROF_STORE_RUN_ITEMS_H
#define SPROF_STORE_RUN_ITEMS_H

#include "sprof/run.h"
#include "store/item.h"

/* The events and all tallies. Every chunk restates them, so that any one may be the last. */
void sprof_put_run_figures(struct sprof_buffer *out, const struct sprof_run *run);

/* The properties and notes. */
void sprof_put_run_texts(struct sprof_buffer *out, const struct sprof_run *run);

/* Takes an item of type TALLIES, EVENT, PROPERTY or NOTE. */
enum sprof_item_result sprof_get_run_item(struct sprof_item *item, struct sprof_run *run);

#endif
