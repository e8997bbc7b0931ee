/* Makes a profile of a resolved window, and copies out a report's rows, figures and notes. */
#ifndef SPROF_LIVE_TABLE_H
#define SPROF_LIVE_TABLE_H

#include "live/window.h"
#include "sprof/live.h"

/* NULL after a failure. */
struct sprof_live_table *sprof_window_tabulate(struct sprof_window *window,
                                               const struct sprof_input *input,
                                               const struct sprof_live_query *query,
                                               struct sprof_error *error);

#endif
