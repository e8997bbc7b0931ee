#include <inttypes.h>
#include <string.h>

#include "support/text.h"
#include "table/print.h"

enum {
    GAP = 2,
    MIN_CUT_WIDTH = 8,
    /* However wide the output may be, one long name must not push later columns out of sight. */
    MAX_INNER_WIDTH = 60,
    MAX_NARROW_WIDTH = 24,
};

struct cell {
    char *text;
    enum sprof_ink ink;
};

struct shown_column {
    const struct sprof_column *column;
    size_t width;
    SPROF_VEC(struct cell) cells; /* the heading, then one for each row */
};

struct layout {
    const struct sprof_terminal *terminal;
    SPROF_VEC(struct shown_column) columns;
    size_t owed_spaces; /* written only before more text, so that no line ends in blanks */
};

static char *format_value(struct sprof_value value)
{
    char number[32];
    switch (value.kind) {
    case SPROF_VALUE_UNKNOWN:
    case SPROF_VALUE_LIST:
        return strdup("-");
    case SPROF_VALUE_TEXT:
        return sprof_text_printable(value.text);
    case SPROF_VALUE_INTEGER:
        snprintf(number, sizeof(number), "%" PRIu64, value.integer);
        break;
    case SPROF_VALUE_ADDRESS:
        snprintf(number, sizeof(number), "0x%" PRIx64, value.integer);
        break;
    case SPROF_VALUE_REAL:
        snprintf(number, sizeof(number), "%.1f", value.real);
        break;
    case SPROF_VALUE_PERCENT:
        if (value.percent > 0 && value.percent < 0.05)
            return strdup("<0.1%");
        snprintf(number, sizeof(number), "%s%.1f%%", value.is_rough ? "~" : "", value.percent);
        break;
    }
    return strdup(number);
}

static enum sprof_ink ink_for(const struct sprof_column *column, struct sprof_value value)
{
    bool is_percent = value.kind == SPROF_VALUE_PERCENT;
    if (column->flags & SPROF_COLUMN_FAINT || value.kind == SPROF_VALUE_UNKNOWN ||
        (is_percent && value.percent == 0))
        return SPROF_INK_FAINT;
    return is_percent && column->flags & SPROF_COLUMN_HEAT ? sprof_heat_ink(value.percent)
                                                           : SPROF_INK_PLAIN;
}

/* Takes over `text`. */
static bool add_cell(struct shown_column *shown, char *text, enum sprof_ink ink)
{
    if (!text || !sprof_vec_push(&shown->cells, (struct cell){text, ink})) {
        free(text);
        return false;
    }
    size_t width = sprof_text_width(text);
    shown->width = SPROF_MAX(shown->width, width);
    return true;
}

static bool fill_column(struct sprof_table *table, struct shown_column *shown)
{
    const struct sprof_column *column = shown->column;
    bool ok = add_cell(shown, strdup(column->heading), SPROF_INK_BOLD);
    for (size_t i = 0; ok && i < table->rows.count; i++) {
        const struct sprof_row *row = table->rows.items[i];
        struct sprof_value value = column->get(table, row, column->argument);
        table->has_rough_text |= value.is_rough;
        if (row->guide && column->flags & SPROF_COLUMN_GUIDED)
            value.text = sprof_table_printf(table, "%s%s", row->guide, value.text);
        ok = !table->failed && add_cell(shown, format_value(value), ink_for(column, value));
    }
    return ok;
}

/* The columns from `first` on that share its group, and their width. */
static size_t group_size(const struct layout *layout, size_t first, size_t *width)
{
    const struct shown_column *columns = layout->columns.items;
    size_t end = first + 1;
    *width = columns[first].width;
    for (;
         end < layout->columns.count && columns[end].column->group == columns[first].column->group;
         end++)
        *width += GAP + columns[end].width;
    return end - first;
}

static void widen_groups(struct layout *layout)
{
    for (size_t i = 0, size, width; i < layout->columns.count; i += size) {
        size = group_size(layout, i, &width);
        const char *group = layout->columns.items[i].column->group;
        size_t wanted = group ? SPROF_MIN(strlen(group), MAX_INNER_WIDTH / 2) : 0;
        layout->columns.items[i].width += wanted > width ? wanted - width : 0;
    }
}

/* Narrows the widest column of names until the table fits. The last column counts half, as it
 * holds what the reader came for. Numbers are never cut. */
static void fit_columns(struct layout *layout)
{
    size_t total = 0;
    size_t count = layout->columns.count;
    for (size_t i = 0; i < count; i++) {
        struct shown_column *shown = &layout->columns.items[i];
        size_t inner =
            shown->column->flags & SPROF_COLUMN_NARROW ? MAX_NARROW_WIDTH : MAX_INNER_WIDTH;
        if (!(shown->column->flags & SPROF_COLUMN_RIGHT))
            shown->width = SPROF_MIN(shown->width, i + 1 < count ? inner : layout->terminal->width);
        total += shown->width + (i ? GAP : 0);
    }
    for (; total > layout->terminal->width; total--) {
        struct shown_column *widest = NULL;
        size_t most = 0;
        for (size_t i = 0; i < count; i++) {
            struct shown_column *shown = &layout->columns.items[i];
            size_t claim = i + 1 < count ? shown->width : shown->width / 2;
            if (!(shown->column->flags & (SPROF_COLUMN_RIGHT | SPROF_COLUMN_WHOLE)) &&
                shown->width > MIN_CUT_WIDTH && claim > most) {
                widest = shown;
                most = claim;
            }
        }
        if (!widest)
            return;
        widest->width--;
    }
}

static void put_cell(struct layout *layout, struct cell cell, size_t width, unsigned flags)
{
    size_t text_width = sprof_text_width(cell.text);
    if (text_width == 0) {
        layout->owed_spaces += width + GAP;
        return;
    }
    size_t before = flags & SPROF_COLUMN_RIGHT && text_width < width ? width - text_width : 0;
    fprintf(layout->terminal->out, "%*s", (int)(layout->owed_spaces + before), "");
    size_t taken = sprof_terminal_cut(layout->terminal, cell.ink, cell.text, width,
                                      flags & SPROF_COLUMN_KEEP_END);
    layout->owed_spaces = width - before - taken + GAP;
}

static void end_line(struct layout *layout)
{
    fputc('\n', layout->terminal->out);
    layout->owed_spaces = 0;
}

static bool put_groups(struct layout *layout)
{
    bool any = false;
    for (size_t i = 0, size, width; i < layout->columns.count; i += size) {
        size = group_size(layout, i, &width);
        const char *group = layout->columns.items[i].column->group;
        if (!group) {
            layout->owed_spaces += width + GAP;
            continue;
        }
        char *text = sprof_text_printable(group);
        if (!text)
            return false;
        put_cell(layout, (struct cell){text, SPROF_INK_BOLD}, width, SPROF_COLUMN_RIGHT);
        free(text);
        any = true;
    }
    if (any)
        end_line(layout);
    layout->owed_spaces = 0;
    return true;
}

static bool put_table(struct layout *layout, const struct sprof_table *table)
{
    widen_groups(layout);
    fit_columns(layout);
    if (table->title &&
        !sprof_terminal_paragraph(layout->terminal, SPROF_INK_BOLD, "", table->title))
        return false;
    if (!put_groups(layout))
        return false;
    for (size_t line = 0; line <= table->rows.count; line++) {
        for (size_t i = 0; i < layout->columns.count; i++) {
            const struct shown_column *shown = &layout->columns.items[i];
            put_cell(layout, shown->cells.items[line], shown->width, shown->column->flags);
        }
        end_line(layout);
    }
    return true;
}

bool sprof_text_shows_column(struct sprof_table *table, const struct sprof_column *column)
{
    if (!(column->flags & SPROF_COLUMN_OPTIONAL))
        return column->heading != NULL;
    for (size_t i = 0; i < table->rows.count; i++)
        if (column->get(table, table->rows.items[i], column->argument).kind != SPROF_VALUE_UNKNOWN)
            return true;
    return false;
}

bool sprof_print_text(struct sprof_table *table, const struct sprof_terminal *terminal)
{
    if (table->print_text)
        return table->print_text(table, terminal);
    struct layout layout = {.terminal = terminal};
    bool ok = true;
    for (size_t i = 0; ok && i < table->columns.count; i++) {
        struct shown_column shown = {.column = &table->columns.items[i]};
        if (sprof_text_shows_column(table, shown.column))
            ok = sprof_vec_push(&layout.columns, shown) &&
                 fill_column(table, &layout.columns.items[layout.columns.count - 1]);
    }
    ok = ok && put_table(&layout, table);
    for (size_t i = 0; i < layout.columns.count; i++) {
        struct shown_column *shown = &layout.columns.items[i];
        for (size_t cell = 0; cell < shown->cells.count; cell++)
            free(shown->cells.items[cell].text);
        sprof_vec_free(&shown->cells);
    }
    sprof_vec_free(&layout.columns);
    return ok;
}
