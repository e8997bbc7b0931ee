/* Turns a resolved window into a table: rows, trust figures and notes. */
#ifndef SPROF_LIVE_TABLE_H
#define SPROF_LIVE_TABLE_H

#include "live/window.h"
#include "sprof/live.h"

/* NULL when memory runs out. */
struct sprof_live_table *sprof_window_tabulate(const struct sprof_window *window,
                                               const struct sprof_live_query *query);

#endif
