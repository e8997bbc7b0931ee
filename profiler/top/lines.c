#include "top/lines.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "message.h"
#include "sprof/notes.h"
#include "support/clock.h"
#include "support/text.h"
#include "support/vec.h"

enum {
    FIGURES_WIDTH = 25,
    MAX_PLACE_WIDTH = 28,
    PRINTED_ROWS = 15
};

void line_add(struct line *line, const char *format, ...)
{
    struct line raw;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(raw.text, sizeof(raw.text), format, arguments);
    va_end(arguments);
    char *printable = sprof_text_printable(raw.text);
    size_t used = strlen(line->text);
    snprintf(line->text + used, sizeof(line->text) - used, "%s", printable ? printable : "?");
    free(printable);
}

/* Fills exactly `width` columns, and leaves a gap before the next cell. */
static void add_cell(struct line *line, const char *bytes, size_t width)
{
    struct line cell = {0};
    line_add(&cell, "%s", bytes);
    if (sprof_text_width(cell.text) > width) {
        cell.text[sprof_text_fit(cell.text, width - (width > 0))] = '\0';
        line_add(&cell, "%s", width > 0 ? "~" : "");
    }
    line_add(line, "%s%*s  ", cell.text, (int)(width - sprof_text_width(cell.text)), "");
}

static void add_share(struct line *line, const char *label, double share)
{
    /* Rounded down, so that 100% means all. */
    if (!isnan(share))
        line_add(line, ", %s %.1f%%", label, floor(1000 * share) / 10);
}

struct line trust_line(const struct sprof_live_table *table)
{
    struct line line = {0};
    line_add(&line, "%" PRIu64 " sample%s in %.1f s, %" PRIu64 " lost", table->samples,
             table->samples == 1 ? "" : "s", (double)table->span_ns / SPROF_NS_PER_S, table->lost);
    add_share(&line, "whole stacks", table->whole_stacks);
    add_share(&line, "named", table->named);
    if (table->lacks_counters)
        line_add(&line, "; " SPROF_NO_COUNTERS_WORDS);
    return line;
}

static void add_names(struct line *line, const struct sprof_live_row *row,
                      enum sprof_live_view view, size_t width)
{
    size_t room = width - SPROF_MIN(width, FIGURES_WIDTH);
    size_t narrow = SPROF_MIN(room / 4, MAX_PLACE_WIDTH);
    if (view == SPROF_LIVE_LINES) {
        add_cell(line, row->place, narrow + narrow / 4);
        add_cell(line, row->name, narrow);
        line_add(line, "%s", row->source);
    } else {
        add_cell(line, row->place, view == SPROF_LIVE_WAITS ? narrow + narrow / 2 : narrow);
        line_add(line, "%s", row->name);
    }
}

struct line heading_line(const struct sprof_live_query *query, size_t width)
{
    static const struct sprof_live_row headings[] = {
        [SPROF_LIVE_FUNCTIONS] = {.place = "Module", .name = "Function"},
        [SPROF_LIVE_CALLERS] = {.place = "Module", .name = "Caller"},
        [SPROF_LIVE_LINES] = {.place = "Line", .name = "Function", .source = "Source"},
        [SPROF_LIVE_THREADS] = {.place = "Process", .name = "Thread"},
        [SPROF_LIVE_WAITS] = {.place = "State and lock", .name = "Function < caller"}};
    struct line line = {0};
    line_add(&line, "%7s %7s %7s  ", query->by_total ? "Self" : "*Self",
             query->by_total ? "*Total" : "Total", "Samples");
    add_names(&line, &headings[query->view], query->view, width);
    return line;
}

struct line row_line(const struct sprof_live_row *row, enum sprof_live_view view, size_t width)
{
    struct line line = {0};
    line_add(&line, "%6.1f%% %6.1f%% %7" PRIu64 "  ", 100 * row->self, 100 * row->total,
             row->samples);
    add_names(&line, row, view, width);
    if (view == SPROF_LIVE_THREADS)
        line_add(&line, " (%" PRId32 ")", row->tid);
    return line;
}

void print_functions(const struct sprof_live_table *table, const struct sprof_live_query *query,
                     size_t width)
{
    struct line title = {0};
    line_add(&title, "%s: %s", table->event, trust_line(table).text);
    if (*table->sampling)
        line_add(&title, "; %s", table->sampling);
    puts(title.text);
    if (table->row_count > 0)
        puts(heading_line(query, width).text);
    for (size_t i = 0; i < SPROF_MIN(table->row_count, PRINTED_ROWS); i++)
        puts(row_line(&table->rows[i], query->view, width).text);
    fflush(stdout);
    for (size_t i = 0; i < table->note_count; i++)
        notice("%s", table->notes[i]);
}
