#include "report/text.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "analysis/states.h"
#include "report/heading.h"
#include "summary/own_shares.h"
#include "table/call_tree.h"
#include "table/print.h"

/* Smaller rows stay off the overview, unless the profile is so flat that they are near its top. */
static const double LEAST_OVERVIEW_SHARE = 0.005;
static const double NEAR_THE_TOP = 0.1;
/* Commands are listed when two have this much, so not for a wrapper that only starts the program.
 */
static const double NOTABLE_COMMAND_SHARE = 0.01;

enum {
    MAX_OVERVIEW_COMMANDS = 6,
    MIN_OVERVIEW_WAITS = 3, /* of those that may be for work, however many rows the others want */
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
    const struct sprof_profile *profile = table->profile;
    bool has_frequency =
        sprof_rate_option_of(&profile->recordings.items[0].run) != SPROF_RATE_BY_PERIOD;
    put_hint(table, terminal,
             sprof_table_printf(table, "~ rests on fewer than %d %ssamples: record for longer%s",
                                SPROF_FIRM_SAMPLES,
                                has_unlike_samples(profile) ? "independent " : "",
                                has_frequency ? ", or raise -F" : ""));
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

/* The highest among the events. */
static double share_of(const struct sprof_table *table, const struct sprof_row *row,
                       enum sprof_order order)
{
    double share = 0;
    for (size_t event = 0; event < table->profile->events.count; event++)
        share = fmax(share, sprof_cost_share(row->costs[sprof_cost_index(table, order, event)],
                                             table->profile->events.items[event].kept));
    return share;
}

/* Keeps the sorted rows that earn a place on the overview. */
static void keep_worthy_rows(struct sprof_table *table, enum sprof_order order, double least_share,
                             bool needs_line)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->rows.count; i++) {
        struct sprof_row *row = table->rows.items[i];
        bool has_cost = sprof_profile_samples(table->profile,
                                              row->costs + sprof_cost_index(table, order, 0)) > 0;
        if (has_cost && share_of(table, row, order) >= least_share &&
            (!needs_line || sprof_row_subject(row)->line > 0))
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

/* The overview's tables, in their order on the screen. */
enum overview_table {
    WAITS,
    COMMANDS,
    PYTHON,
    FUNCTIONS,
    LINES,
    TABLE_COUNT
};

/* Even in a flat profile, a small line on a few samples says nothing that its function does not. */
static bool ends_in_noise(const struct sprof_table *table, enum sprof_order order)
{
    if (table->rows.count == 0)
        return false;
    const struct sprof_row *last = table->rows.items[table->rows.count - 1];
    struct sprof_cost cost = sprof_row_lead_cost(table, last, order);
    return share_of(table, last, order) < LEAST_OVERVIEW_SHARE &&
           !sprof_is_firm((double)cost.count, cost.variance);
}

/* By the wall clock, whichever event leads. A row is judged among those of its kind, so that a pool
 * of waiting threads does not push the work off the screen. */
static void list_worthy_waits(struct sprof_table *table)
{
    struct sprof_profile *profile = table->profile;
    uint32_t lead_event = profile->lead_event;
    profile->lead_event = sprof_wall_event(profile);
    sprof_table_sort(table, SPROF_ORDER_SELF, SIZE_MAX);
    double of_kind[2] = {0};
    for (size_t i = 0; i < table->rows.count; i++)
        of_kind[table->rows.items[i]->rank] +=
            (double)sprof_row_lead_cost(table, table->rows.items[i], SPROF_ORDER_SELF).count;
    size_t kept = 0;
    for (size_t i = 0; i < table->rows.count; i++) {
        struct sprof_row *row = table->rows.items[i];
        if ((double)sprof_row_lead_cost(table, row, SPROF_ORDER_SELF).count >
            LEAST_OVERVIEW_SHARE * of_kind[row->rank])
            table->rows.items[kept++] = row;
    }
    table->rows.count = kept;
    profile->lead_event = lead_event;
}

/* Takes rows off the end of the first kind before it takes the last few of the second. */
static void fit_waits(struct sprof_table *table, size_t room)
{
    sprof_table_fit_kinds(table, room, SPROF_MIN(MIN_OVERVIEW_WAITS, room / 2));
}

static void list_worthy_rows(const struct sprof_page *page, struct sprof_table *const *tables)
{
    enum sprof_order order = page->request.order;
    list_worthy_waits(tables[WAITS]);
    for (enum overview_table i = COMMANDS; i < TABLE_COUNT; i++)
        sprof_table_sort(tables[i], order, SIZE_MAX);
    double least_share = 0;
    if (!page->options->top && tables[FUNCTIONS]->rows.count > 0)
        least_share = fmin(
            LEAST_OVERVIEW_SHARE,
            NEAR_THE_TOP * share_of(tables[FUNCTIONS], tables[FUNCTIONS]->rows.items[0], order));
    for (enum overview_table i = COMMANDS; i < TABLE_COUNT; i++)
        keep_worthy_rows(tables[i], order, i == COMMANDS ? NOTABLE_COMMAND_SHARE : least_share,
                         i == LINES);
    while (least_share > 0 && ends_in_noise(tables[LINES], order))
        tables[LINES]->rows.count--;
    if (tables[COMMANDS]->rows.count < 2)
        tables[COMMANDS]->rows.count = 0;
}

static void fit_screen(const struct sprof_page *page, struct sprof_table *const *tables,
                       size_t other_lines)
{
    size_t *commands = &tables[COMMANDS]->rows.count;
    size_t *python = &tables[PYTHON]->rows.count;
    other_lines += *commands > 0 ? table_frame(page) : 0;
    other_lines += *python > 0 ? table_frame(page) + TITLE_LINES : 0;
    size_t room = overview_rows(page, other_lines);
    fit_waits(tables[WAITS], room - MIN_OVERVIEW_ROWS / 2);
    room -= tables[WAITS]->rows.count;
    *commands = SPROF_MIN(*commands, SPROF_MIN(room / 2 - 1, MAX_OVERVIEW_COMMANDS));
    room -= *commands;
    *python = SPROF_MIN(*python, room / 2);
    share_rows(room - *python, &tables[FUNCTIONS]->rows.count, &tables[LINES]->rows.count);
}

static bool put_overview(const struct sprof_page *page, struct sprof_table *const *tables)
{
    struct sprof_terminal terminal = terminal_of(page);
    struct sprof_table *lines = tables[LINES];
    list_worthy_rows(page, tables);
    size_t heading_lines = sprof_print_heading(&terminal, page->profile, page->summary);
    const char *offer = tables[PYTHON]->rows.count > 0 ? NULL : own_code_hint(lines);
    size_t top = page->options->top;
    if (!top)
        fit_screen(page, tables, heading_lines + !!offer);
    else
        fit_waits(tables[WAITS], top);
    bool has_rough_text = false;
    for (enum overview_table i = 0; i < TABLE_COUNT; i++) {
        tables[i]->rows.count = SPROF_MIN(tables[i]->rows.count, top ? top : SIZE_MAX);
        if (tables[i]->rows.count > 0)
            put_table(tables[i], &terminal);
        has_rough_text |= tables[i]->has_rough_text;
    }
    if (has_rough_text)
        explain_rough_shares(lines, &terminal);
    const char *hint = sprof_source_hint(lines);
    if (hint)
        put_hint(lines, &terminal, hint);
    if (offer)
        put_hint(lines, &terminal, offer);
    return heading_lines > 0;
}

static bool fill_with(const struct sprof_page *page, struct sprof_table *table,
                      const struct sprof_view *view, struct sprof_error *error)
{
    struct sprof_view_request request = page->request;
    request.view = view;
    return sprof_view_fill(table, &request, error);
}

static bool has_several_commands(const struct sprof_profile *profile)
{
    for (size_t i = 1; i < profile->cells.count; i++)
        if (profile->cells.items[i].cell.thread != profile->cells.items[0].cell.thread)
            return true;
    return false;
}

bool sprof_print_overview(const struct sprof_page *page, struct sprof_table *functions,
                          struct sprof_error *error)
{
    struct sprof_profile *profile = page->profile;
    struct sprof_table waits = sprof_table_empty(profile);
    struct sprof_table commands = sprof_table_empty(profile);
    struct sprof_table python = sprof_table_empty(profile);
    struct sprof_table lines = sprof_table_empty(profile);
    struct sprof_table *const tables[] = {[WAITS] = &waits,
                                          [COMMANDS] = &commands,
                                          [PYTHON] = &python,
                                          [FUNCTIONS] = functions,
                                          [LINES] = &lines};
    /* Samples land in the interpreter, so no Python function would otherwise be on the screen. */
    bool shows_python = !profile->input->own_code && sprof_has_python_functions(profile->resolver);
    bool ok =
        (sprof_wall_event(profile) != SPROF_NO_ID
             ? fill_with(page, &waits, &sprof_view_wait, error)
             : fill_with(page, &lines, &sprof_view_line, error)) &&
        (!shows_python || fill_with(page, &python, &sprof_view_python, error)) &&
        (!has_several_commands(profile) || fill_with(page, &commands, &sprof_view_command, error));
    ok = ok && (put_overview(page, tables) || sprof_out_of_memory(error));
    for (enum overview_table i = 0; ok && i < TABLE_COUNT; i++)
        ok = sprof_table_check(tables[i], error);
    sprof_table_clear(&waits);
    sprof_table_clear(&commands);
    sprof_table_clear(&python);
    sprof_table_clear(&lines);
    return ok;
}
