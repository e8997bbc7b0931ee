/* Reports for people. Both start with the summary. */
#ifndef SPROF_REPORT_TEXT_H
#define SPROF_REPORT_TEXT_H

#include "sprof/report.h"
#include "summary/summary.h"
#include "view/view.h"

struct sprof_page {
    struct sprof_profile *profile;
    struct sprof_summary *summary;
    const struct sprof_report_options *options;
    struct sprof_view_request request;
    FILE *out;
};

/* One view, as a filled table. */
bool sprof_print_view(const struct sprof_page *page, struct sprof_table *table,
                      struct sprof_error *error);

/* The top functions, which come as a filled table, and the top lines, on one screen. */
bool sprof_print_overview(const struct sprof_page *page, struct sprof_table *functions,
                          struct sprof_error *error);

/* Why some source text was missing, and the remedy. NULL when none was. */
const char *sprof_source_hint(struct sprof_table *table);

#endif
