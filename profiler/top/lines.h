/* The lines of a table as printable text, for the screen and for the table that is left after it.
 */
#ifndef SPROF_PROFILER_TOP_LINES_H
#define SPROF_PROFILER_TOP_LINES_H

#include "sprof/live.h"

/* What does not fit is cut. */
struct line {
    char text[4096];
};

/* Appends what printf would, with control characters escaped. */
void line_add(struct line *line, const char *format, ...) __attribute__((format(printf, 2, 3)));

struct line trust_line(const struct sprof_live_table *table);
struct line heading_line(const struct sprof_live_query *query, size_t width);
struct line row_line(const struct sprof_live_row *row, enum sprof_live_view view, size_t width);

/* Prints the first rows of a table of functions, and its notes as notices. */
void print_functions(const struct sprof_live_table *table, const struct sprof_live_query *query,
                     size_t width);

#endif
