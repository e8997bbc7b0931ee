/* The summary as text: what was recorded, how far it can be trusted, and the notes. */
#ifndef SPROF_REPORT_HEADING_H
#define SPROF_REPORT_HEADING_H

#include "summary/summary.h"
#include "table/terminal.h"

/* Returns how many lines it wrote: 0 when memory runs out. */
size_t sprof_print_heading(const struct sprof_terminal *terminal,
                           const struct sprof_profile *profile,
                           const struct sprof_summary *summary);

#endif
