#include "export/html/views.h"

#include <inttypes.h>
#include <math.h>

#include "analysis/accesses.h"
#include "analysis/states.h"
#include "annotate/annotator.h"
#include "resolve/binary.h"
#include "table/json.h"
#include "view/view.h"

enum {
    MOST_LISTINGS = 20
};

/* A function with less self than this, of every event, gets no listing. */
static const double LEAST_LISTED_SHARE = 0.005;

struct page_view {
    const char *title;
    const struct sprof_view *view;
    size_t most_rows;
    uint64_t most_histories; /* past which it would hold up the export; 0: any number */
    bool (*applies)(const struct sprof_profile *profile);
};

static uint64_t count_histories(const struct sprof_profile *profile)
{
    uint64_t count = 0;
    for (size_t event = 0; event < profile->events.count; event++)
        count += profile->links.tallies[event].samples;
    return count;
}

static bool has_history(const struct sprof_profile *profile)
{
    return count_histories(profile) > 0;
}

static bool has_wall_clock(const struct sprof_profile *profile)
{
    return sprof_wall_event(profile) != SPROF_NO_ID;
}

static bool has_debug_information(const struct sprof_profile *profile)
{
    for (uint32_t id = 0; id < sprof_catalog_count(profile->catalog, SPROF_MODULES); id++) {
        const struct sprof_binary *binary = sprof_resolver_binary(profile->resolver, id);
        if (binary && sprof_binary_has_lines(binary))
            return true;
    }
    return false;
}

/* A view needs only a line here, and its needs among those of sprof_export_html. */
static const struct page_view page_views[] = {
    {"Waits", &sprof_view_wait, 1000, 0, has_wall_clock},
    {"Fields", &sprof_view_field, 1000, 0, has_debug_information},
    {"Types", &sprof_view_type, 1000, 0, has_debug_information},
    {"Data", &sprof_view_data, 1000, 0, sprof_has_data_addresses},
    {"Levels", &sprof_view_level, 1000, 0, sprof_has_levels},
    {"Sharing", &sprof_view_sharing, 1000, 0, sprof_has_contention},
    {"Branches", &sprof_view_branch, 10000, 0, has_history},
    {"Paths", &sprof_view_path, 500, 100000, has_history},
};

/* What is printed for a terminal, colours and all. It must not move once it is opened. */
struct printout {
    struct sprof_terminal terminal;
    char *text;
    size_t size;
};

static bool open_printout(struct printout *printout)
{
    *printout = (struct printout){.terminal = {.width = SIZE_MAX, .colour = true}};
    printout->terminal.out = open_memstream(&printout->text, &printout->size);
    return printout->terminal.out != NULL;
}

/* The cells of a row that is nothing but the printout. */
static json_t *close_printout(struct printout *printout)
{
    bool failed = ferror(printout->terminal.out);
    failed |= fclose(printout->terminal.out) != 0 || !printout->text;
    json_t *cells = failed ? NULL : json_pack("[o]", sprof_text_json(printout->text));
    free(printout->text);
    return cells;
}

static json_t *printed_columns_json(const char *title)
{
    return json_pack("[{so ss}]", "title", sprof_printable_json(title), "kind", "printed");
}

/* The view prints all of a table's rows, so for a moment the table has only this one. */
static json_t *printed_cells_json(struct sprof_table *table, size_t index)
{
    struct printout printout;
    if (!open_printout(&printout))
        return NULL;
    size_t count = table->rows.count;
    table->rows.items += index;
    table->rows.count = 1;
    table->failed |= !table->print_text(table, &printout.terminal);
    table->rows.items -= index;
    table->rows.count = count;
    return close_printout(&printout);
}

static json_t *cell_json(struct sprof_value value)
{
    if (value.kind == SPROF_VALUE_PERCENT)
        return json_pack("{so sb}", "percent", sprof_real_json(value.percent), "isRough",
                         value.is_rough);
    return sprof_shown_json(value);
}

/* Leaves the table only the columns that its text has. */
static void drop_unshown_columns(struct sprof_table *table)
{
    size_t kept = 0;
    for (size_t i = 0; i < table->columns.count; i++)
        if (sprof_text_shows_column(table, &table->columns.items[i]))
            table->columns.items[kept++] = table->columns.items[i];
    table->columns.count = kept;
}

static json_t *columns_json(struct sprof_table *table)
{
    json_t *columns = json_array();
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct sprof_column *column = &table->columns.items[i];
        const char *title = column->group
                                ? sprof_table_printf(table, "%s %s", column->group, column->heading)
                                : column->heading;
        columns = sprof_json_appended(
            columns, json_pack("{so ss}", "title", sprof_printable_json(title), "kind",
                               column->flags & SPROF_COLUMN_RIGHT ? "number" : "text"));
    }
    return columns;
}

static json_t *cells_json(struct sprof_table *table, const struct sprof_row *row)
{
    json_t *cells = json_array();
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct sprof_column *column = &table->columns.items[i];
        cells = sprof_json_appended(cells, cell_json(column->get(table, row, column->argument)));
    }
    return cells;
}

/* Takes over `cells`. */
static json_t *row_json(struct sprof_html_names *names, const struct sprof_row *row, json_t *cells)
{
    const struct sprof_subject *subject = sprof_row_subject(row);
    json_int_t line = subject->function ? (json_int_t)sprof_html_line(names, subject) : -1;
    return json_pack("{sI so}", "line", line, "cells", cells);
}

/* Takes over `columns` and `rows`. */
static void write_table(struct sprof_html_data *data, const char *title,
                        const struct sprof_table *table, json_t *columns, json_t *rows)
{
    sprof_html_item(data, json_pack("{ss so so so}", "title", title, "notes",
                                    sprof_printables_json(table->notes.items, table->notes.count),
                                    "columns", columns, "rows", rows));
}

static void write_rows(struct sprof_html_data *data, struct sprof_html_names *names,
                       const char *title, struct sprof_table *table)
{
    json_t *columns;
    if (table->print_text) {
        columns = printed_columns_json(table->title);
        table->title = "";
    } else {
        drop_unshown_columns(table);
        columns = columns_json(table);
    }
    json_t *rows = json_array();
    for (size_t i = 0; i < table->rows.count; i++) {
        const struct sprof_row *row = table->rows.items[i];
        json_t *cells = table->print_text ? printed_cells_json(table, i) : cells_json(table, row);
        rows = sprof_json_appended(rows, row_json(names, row, cells));
    }
    write_table(data, title, table, columns, rows);
}

static bool fill_view(struct sprof_table *table, const struct page_view *shown,
                      struct sprof_error *error)
{
    const struct sprof_view *view = shown->view;
    if (shown->most_histories > 0 && count_histories(table->profile) > shown->most_histories)
        return sprof_fail(error,
                          "more than %" PRIu64 " samples have branch history: use sprof report "
                          "--by %s, or export fewer with --time",
                          shown->most_histories, view->name);
    return sprof_view_fill(table, &(struct sprof_view_request){.view = view, .order = view->order},
                           error);
}

static void write_view(struct sprof_html_data *data, struct sprof_html_names *names,
                       const struct page_view *shown)
{
    const struct sprof_view *view = shown->view;
    struct sprof_table table = sprof_table_empty(names->lines.profile);
    struct sprof_error refusal;
    /* Such as an --event that has no history: the rest of the page is still right. */
    if (!fill_view(&table, shown, &refusal)) {
        sprof_table_note(&table, "%s", refusal.message);
        write_table(data, shown->title, &table, json_array(), json_array());
    } else {
        sprof_table_sort(&table, view->order, shown->most_rows);
        size_t hidden = sprof_map_count(&table.all_rows) - table.rows.count;
        if (hidden > 0)
            sprof_table_note(&table, "%zu smaller %s left out: sprof report --by %s --top all",
                             hidden, hidden == 1 ? "row is" : "rows are", view->name);
        write_rows(data, names, shown->title, &table);
    }
    data->failed |= table.failed;
    sprof_table_clear(&table);
}

static double highest_self_share(const struct sprof_table *table, const struct sprof_row *row)
{
    double share = 0;
    for (size_t event = 0; event < table->profile->events.count; event++)
        share = fmax(share,
                     sprof_cost_share(row->costs[event], table->profile->events.items[event].kept));
    return share;
}

/* So that each event's hottest functions get a place. */
static void choose_hottest(struct sprof_table *functions)
{
    size_t hot = 0;
    for (size_t i = 0; i < sprof_map_count(&functions->all_rows); i++) {
        struct sprof_row *row = sprof_map_at(&functions->all_rows, i);
        double share = highest_self_share(functions, row);
        row->rank = (uint64_t)(share * UINT32_MAX);
        hot += share >= LEAST_LISTED_SHARE;
    }
    sprof_table_sort(functions, SPROF_ORDER_SELF, SPROF_MIN(hot, MOST_LISTINGS));
}

static json_t *listings_json(struct sprof_annotator *annotator, struct sprof_html_names *names)
{
    json_t *rows = json_array();
    for (size_t i = 0; i < annotator->table->rows.count; i++) {
        const struct sprof_row *row = annotator->table->rows.items[i];
        struct printout printout;
        json_t *cells = NULL;
        if (open_printout(&printout)) {
            sprof_annotator_print(annotator, row, false, &printout.terminal);
            cells = close_printout(&printout);
        }
        rows = sprof_json_appended(rows, row_json(names, row, cells));
    }
    return rows;
}

static void write_disassembly(struct sprof_html_data *data, struct sprof_html_names *names)
{
    struct sprof_table table = sprof_table_empty(names->lines.profile);
    struct sprof_view_request functions = {.view = &sprof_view_function};
    struct sprof_annotator annotator = {0};
    struct sprof_error out_of_memory;
    bool ok = sprof_view_fill(&table, &functions, &out_of_memory) &&
              sprof_annotator_start(&annotator, &table, &out_of_memory);
    if (ok) {
        choose_hottest(&table);
        write_table(data, "Disassembly", &table,
                    printed_columns_json("The hottest functions; for others, use sprof annotate"),
                    listings_json(&annotator, names));
    }
    data->failed |= !ok || table.failed;
    sprof_annotator_clear(&annotator);
    sprof_table_clear(&table);
}

void sprof_html_write_views(struct sprof_html_data *data, struct sprof_html_names *names)
{
    sprof_html_list(data, "tables");
    write_disassembly(data, names);
    for (size_t i = 0; i < SPROF_COUNT_OF(page_views); i++)
        if (page_views[i].applies(names->lines.profile))
            write_view(data, names, &page_views[i]);
}
