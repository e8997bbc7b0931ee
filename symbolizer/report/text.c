#include "report/text.h"

#include <errno.h>
#include <string.h>

#include "report/heading.h"
#include "summary/own_shares.h"
#include "table/call_tree.h"
#include "table/print.h"

enum {
    DEFAULT_ROWS = 40,
    DOMINANT_LIBRARY_PERCENT = 50,
    /* Rows of both of the overview's tables together. */
    MIN_OVERVIEW_ROWS = 8,
    MAX_OVERVIEW_ROWS = 40,
    DEFAULT_OVERVIEW_ROWS = 24,
    TITLE_LINES = 1,
    HINT_LINES = 2,
    PROMPT_LINES = 1,
};

static struct sprof_terminal terminal_of(const struct sprof_page *page)
{
    const struct sprof_report_options *options = page->options;
    return (struct sprof_terminal){page->out, options->width ? options->width : SIZE_MAX,
                                   options->colour};
}

/* After a blank line. */
static void put_table(struct sprof_table *table, const struct sprof_terminal *terminal)
{
    fputc('\n', terminal->out);
    table->failed |= !sprof_print_text(table, terminal);
}

static void put_hint(struct sprof_table *table, const struct sprof_terminal *terminal,
                     const char *hint)
{
    table->failed |= !hint || !sprof_terminal_paragraph(terminal, SPROF_INK_FAINT, "", hint);
}

/* Whether some are in bursts or of unequal weights, so that they are worth less than their number.
 */
static bool has_unlike_samples(const struct sprof_profile *profile)
{
    const double rounding = 1.01;
    for (size_t i = 0; i < profile->events.count; i++) {
        const struct sprof_profile_event *event = &profile->events.items[i];
        double count = (double)event->kept.count;
        if (event->burst_variance * (double)event->kept.samples > rounding * count * count)
            return true;
    }
    return false;
}

static void explain_rough_shares(struct sprof_table *table, const struct sprof_terminal *terminal)
{
    put_hint(table, terminal,
             sprof_table_printf(
                 table, "~ rests on fewer than %d %ssamples: record for longer, or raise -F",
                 SPROF_FIRM_SAMPLES, has_unlike_samples(table->profile) ? "independent " : ""));
}

/* NULL when every source that was wanted could be read. */
const char *sprof_source_hint(struct sprof_table *table)
{
    const struct sprof_sources *sources = &table->sources;
    if (!sources->first_unread)
        return NULL;
    if (sources->first_unread_errno == ENOENT)
        return sprof_table_printf(table, "No %s here: try --source-map %s=DIR",
                                  sources->first_unread,
                                  *sources->first_unread == '/' ? "OLD" : ".");
    return sprof_table_printf(table, "Cannot read %s: %s", sources->first_unread,
                              sources->first_unread_errno == EINVAL
                                  ? "not a regular file"
                                  : strerror(sources->first_unread_errno));
}

/* NULL unless --own-code would move most of the samples. */
static const char *own_code_hint(struct sprof_table *table)
{
    struct sprof_own_shares shares;
    table->failed |= !sprof_measure_own_shares(table->profile, &shares);
    if (100 * shares.called < DOMINANT_LIBRARY_PERCENT)
        return NULL;
    return sprof_table_printf(table,
                              "%.0f%% is in library code: --own-code charges it to your own lines",
                              100 * shares.called);
}

static void arrange_tree(struct sprof_table *table, size_t top, double least_share)
{
    const struct sprof_profile *profile = table->profile;
    sprof_table_sort(table, SPROF_ORDER_TOTAL, top ? top : SIZE_MAX);
    double least = (double)profile->events.items[profile->lead_event].kept.count * least_share;
    while (!top && table->rows.count > 1 &&
           (double)sprof_row_lead_cost(table, table->rows.items[table->rows.count - 1],
                                       SPROF_ORDER_TOTAL)
                   .count < least)
        table->rows.count--;
    sprof_arrange_call_tree(table);
    sprof_draw_call_tree(table);
}

bool sprof_print_view(const struct sprof_page *page, struct sprof_table *table,
                      struct sprof_error *error)
{
    struct sprof_terminal terminal = terminal_of(page);
    size_t top = page->options->top;
    size_t usual = page->request.view->text_rows ? page->request.view->text_rows : DEFAULT_ROWS;
    if (page->request.view->is_tree)
        arrange_tree(table, top, page->request.least_share);
    else
        sprof_table_sort(table, page->request.order, top ? top : usual);
    if (table->failed || !sprof_print_heading(&terminal, page->profile, page->summary))
        return sprof_out_of_memory(error);
    if (page->summary->kept_samples > 0)
        put_table(table, &terminal);
    size_t hidden = sprof_map_count(&table->all_rows) - table->rows.count + table->rows_left_out;
    if (hidden > 0 && !top)
        put_hint(table, &terminal,
                 sprof_table_printf(table, "%zu smaller %s left out: --top all shows every row",
                                    hidden, hidden == 1 ? "row is" : "rows are"));
    if (table->has_rough_text)
        explain_rough_shares(table, &terminal);
    const char *hint = sprof_source_hint(table);
    if (hint)
        put_hint(table, &terminal, hint);
    return sprof_table_check(table, error);
}

/* Lists the rows that earn a place on the overview: those with a cost, and a line if they need one.
 */
static void list_worthy_rows(struct sprof_table *table, enum sprof_order order, bool needs_line)
{
    sprof_table_sort(table, order, SIZE_MAX);
    size_t kept = 0;
    for (size_t i = 0; i < table->rows.count; i++) {
        struct sprof_row *row = table->rows.items[i];
        bool has_cost = sprof_profile_samples(table->profile,
                                              row->costs + sprof_cost_index(table, order, 0)) > 0;
        if (has_cost && (!needs_line || sprof_row_subject(row)->line > 0))
            table->rows.items[kept++] = row;
    }
    table->rows.count = kept;
}

/* A blank line and the headings. */
static size_t table_frame(const struct sprof_page *page)
{
    return page->profile->events.count > 1 ? 3 : 2;
}

static size_t overview_rows(const struct sprof_page *page, size_t heading_lines)
{
    size_t height = page->options->height;
    if (height == 0)
        return DEFAULT_OVERVIEW_ROWS;
    size_t taken = heading_lines + 2 * table_frame(page) + HINT_LINES + PROMPT_LINES;
    size_t rows = height > taken + MIN_OVERVIEW_ROWS ? height - taken : MIN_OVERVIEW_ROWS;
    return SPROF_MIN(rows, MAX_OVERVIEW_ROWS);
}

/* Each table has half of the room, and whatever the other one leaves. */
static void share_rows(size_t room, size_t *functions, size_t *lines)
{
    size_t for_lines = SPROF_MIN(*lines, room / 2);
    *functions = SPROF_MIN(*functions, room - for_lines);
    *lines = SPROF_MIN(*lines, room - *functions);
}

static bool put_overview(const struct sprof_page *page, struct sprof_table *python,
                         struct sprof_table *functions, struct sprof_table *lines)
{
    struct sprof_terminal terminal = terminal_of(page);
    list_worthy_rows(python, page->request.order, false);
    list_worthy_rows(functions, page->request.order, false);
    list_worthy_rows(lines, page->request.order, true);
    size_t heading_lines = sprof_print_heading(&terminal, page->profile, page->summary);
    const char *offer = python->rows.count > 0 ? NULL : own_code_hint(lines);
    size_t top = page->options->top;
    if (top) {
        python->rows.count = SPROF_MIN(python->rows.count, top);
        functions->rows.count = SPROF_MIN(functions->rows.count, top);
        lines->rows.count = SPROF_MIN(lines->rows.count, top);
    } else {
        size_t python_lines = python->rows.count > 0 ? table_frame(page) + TITLE_LINES : 0;
        size_t room = overview_rows(page, heading_lines + !!offer + python_lines);
        python->rows.count = SPROF_MIN(python->rows.count, room / 2);
        share_rows(room - python->rows.count, &functions->rows.count, &lines->rows.count);
    }
    if (python->rows.count > 0)
        put_table(python, &terminal);
    if (functions->rows.count > 0)
        put_table(functions, &terminal);
    if (lines->rows.count > 0)
        put_table(lines, &terminal);
    if (python->has_rough_text || functions->has_rough_text || lines->has_rough_text)
        explain_rough_shares(lines, &terminal);
    const char *hint = sprof_source_hint(lines);
    if (hint)
        put_hint(lines, &terminal, hint);
    if (offer)
        put_hint(lines, &terminal, offer);
    return heading_lines > 0;
}

/* Samples land in the interpreter, so no Python function would otherwise be on the screen. */
static bool fill_python(const struct sprof_page *page, struct sprof_table *table,
                        struct sprof_error *error)
{
    if (page->profile->input->own_code || !sprof_has_python_functions(page->profile->resolver))
        return true;
    struct sprof_view_request request = page->request;
    request.view = &sprof_view_python;
    return sprof_view_fill(table, &request, error);
}

bool sprof_print_overview(const struct sprof_page *page, struct sprof_table *functions,
                          struct sprof_error *error)
{
    struct sprof_view_request request = page->request;
    request.view = &sprof_view_line;
    struct sprof_table lines = sprof_table_empty(page->profile);
    struct sprof_table python = sprof_table_empty(page->profile);
    bool ok = sprof_view_fill(&lines, &request, error) && fill_python(page, &python, error) &&
              (put_overview(page, &python, functions, &lines) || sprof_out_of_memory(error)) &&
              sprof_table_check(functions, error) && sprof_table_check(&lines, error) &&
              sprof_table_check(&python, error);
    sprof_table_clear(&python);
    sprof_table_clear(&lines);
    return ok;
}
