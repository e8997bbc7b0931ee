#include "annotate/rows.h"

#include <inttypes.h>
#include <string.h>

#include "annotate/arrows.h"
#include "annotate/remarks.h"
#include "support/text.h"

enum {
    SHARE_WIDTH = sizeof("100.0%") - 1,
    RUNS_WIDTH = sizeof("99999") - 1,
    MNEMONIC_WIDTH = 6,
    INSTRUCTION_WIDTH = 30,
    MAX_INDENT_LEVELS = 8
};

struct printer {
    const struct sprof_listing *listing;
    const struct sprof_part *part;
    const struct sprof_terminal *terminal;
    struct sprof_table *table;
    struct sprof_arrows arrows;
    bool has_runs;
    size_t column;            /* of the row so far */
    size_t spaces;            /* of those columns, the last that are not written yet */
    struct sprof_place above; /* of the last instruction; no frames after a gap */
};

static void put(struct printer *printer, enum sprof_ink ink, const char *bytes)
{
    size_t width = printer->terminal->width;
    char *text = bytes ? sprof_text_printable(bytes) : NULL;
    printer->table->failed |= !text;
    if (text && *text && printer->column < width) {
        fprintf(printer->terminal->out, "%*s", (int)printer->spaces, "");
        printer->spaces = 0;
        printer->column +=
            sprof_terminal_cut(printer->terminal, ink, text, width - printer->column, false);
    }
    free(text);
}

#define put_format(printer, ink, ...)                                                              \
    put((printer), (ink), sprof_table_printf((printer)->table, __VA_ARGS__))

/* Spaces are written only when something follows them. */
static void skip(struct printer *printer, size_t columns)
{
    printer->column += columns;
    printer->spaces += columns;
}

static void skip_to(struct printer *printer, size_t column)
{
    skip(printer, column > printer->column ? column - printer->column : 0);
}

static void put_cell(struct printer *printer, enum sprof_ink ink, const char *text, size_t width)
{
    size_t end = printer->column + width;
    skip(printer, text ? width - SPROF_MIN(width, sprof_text_width(text)) : 0);
    put(printer, ink, text);
    skip_to(printer, end + 2);
}

static void put_margin(struct printer *printer, struct sprof_margin_text margin)
{
    size_t end = printer->column + printer->arrows.lane_count + 2;
    for (size_t size = strlen(margin.text); size > 0 && margin.text[size - 1] == ' '; size--)
        margin.text[size - 1] = '\0';
    put(printer, SPROF_INK_FAINT, margin.text);
    skip_to(printer, end);
}

static void end_row(struct printer *printer)
{
    fputc('\n', printer->terminal->out);
    printer->column = printer->spaces = 0;
}

static size_t event_width(const struct printer *printer, size_t event)
{
    size_t name = sprof_text_width(printer->table->profile->events.items[event].name);
    return SPROF_MAX(name, SHARE_WIDTH);
}

/* The cells of `count` lines added up, which for none are blank. */
static void put_numbers(struct printer *printer, const struct sprof_listed *lines, size_t count,
                        const char *runs)
{
    for (size_t event = 0; event < printer->table->profile->events.count; event++) {
        if (!sprof_has_column(printer->listing, event))
            continue;
        double percent = 0;
        for (size_t i = 0; i < count; i++)
            percent += 100 * sprof_landed_share(printer->listing, &lines[i], event);
        const char *text = percent >= 0.05 ? sprof_table_printf(printer->table, "%.1f%%", percent)
                           : percent > 0   ? "<0.1%"
                                           : "";
        put_cell(printer, count > 1 ? SPROF_INK_FAINT : sprof_heat_ink(percent), text,
                 event_width(printer, event));
    }
    if (printer->has_runs)
        put_cell(printer, SPROF_INK_PLAIN, runs, RUNS_WIDTH);
}

static void put_headings(struct printer *printer)
{
    const struct sprof_profile *profile = printer->table->profile;
    for (size_t event = 0; event < profile->events.count; event++)
        if (sprof_has_column(printer->listing, event))
            put_cell(printer, SPROF_INK_BOLD, profile->events.items[event].name,
                     event_width(printer, event));
    if (printer->has_runs)
        put_cell(printer, SPROF_INK_BOLD, "Runs", RUNS_WIDTH);
    end_row(printer);
}

static void start_row_above(struct printer *printer, size_t line)
{
    put_numbers(printer, NULL, 0, "");
    put_margin(printer, sprof_margin_above(&printer->arrows, line));
}

static void put_source_row(struct printer *printer, const struct sprof_frame *frame, size_t depth,
                           enum sprof_ink ink)
{
    struct sprof_sources *sources = &printer->table->sources;
    if (depth > 0) {
        skip(printer, 2 * (SPROF_MIN(depth, MAX_INDENT_LEVELS) - 1));
        put_format(printer, ink, "↳ %s",
                   sprof_profile_function(printer->table->profile, frame)->short_name);
        skip(printer, 1);
    }
    if (frame->file && frame->line) {
        put_format(printer, SPROF_INK_FAINT, "%s:%" PRIu32,
                   sprof_sources_short_name(sources, frame->file), frame->line);
        const char *text = sprof_sources_line(sources, frame->file, frame->line);
        skip(printer, 2);
        put(printer, ink, text ? text : "");
    }
    end_row(printer);
}

/* A row for the line, and for each inlined call on the way to it, unless it is above already. */
static void put_source(struct printer *printer, size_t index)
{
    const struct sprof_listed *line = &printer->part->lines.items[index];
    bool is_new = false;
    for (uint32_t depth = 0; depth < line->place.frame_count; depth++) {
        const struct sprof_frame *frame = sprof_outermost(line->place) - depth;
        const struct sprof_frame *old =
            depth < printer->above.frame_count ? sprof_outermost(printer->above) - depth : NULL;
        bool has_left_a_call =
            depth + 1 == line->place.frame_count && depth + 1 < printer->above.frame_count;
        is_new = is_new || has_left_a_call || !old || old->function != frame->function ||
                 old->file != frame->file || old->line != frame->line;
        if (!is_new || (depth == 0 && !(frame->file && frame->line)))
            continue;
        start_row_above(printer, index);
        put_source_row(printer, frame, depth, line->is_own ? SPROF_INK_SOURCE : SPROF_INK_FAINT);
    }
    printer->above = line->place;
}

static void put_code(struct printer *printer, const struct sprof_listed *line)
{
    if (line->is_return) {
        put(printer, SPROF_INK_FAINT, "(after a call)");
        return;
    }
    struct sprof_instruction_text code =
        sprof_code_text(printer->listing->history->code, printer->part->module, line->offset);
    enum sprof_ink ink = !line->is_own          ? SPROF_INK_FAINT
                         : line->skid_share > 0 ? SPROF_INK_BOLD
                                                : SPROF_INK_PLAIN;
    char *operands = strchr(code.text, ' ');
    if (operands)
        put_format(printer, ink, "%-*.*s%s", MNEMONIC_WIDTH, (int)(operands - code.text), code.text,
                   operands);
    else
        put(printer, ink, code.text);
}

static void put_instruction(struct printer *printer, size_t index, bool opens_block)
{
    const struct sprof_listed *line = &printer->part->lines.items[index];
    const struct sprof_listed *first = line;
    while (opens_block && !sprof_starts_block(first))
        first--;
    put_numbers(printer, line, 1,
                opens_block ? sprof_block_runs(printer->listing, printer->part, first) : "");
    put_margin(printer, sprof_margin_beside(&printer->arrows, index));
    skip(printer, 2);
    put_format(printer, SPROF_INK_FAINT, "0x%" PRIx64, line->place.address);
    skip(printer, 2);
    size_t remarks_column = printer->column + INSTRUCTION_WIDTH;
    put_code(printer, line);
    skip_to(printer, remarks_column);
    skip(printer, 2);
    const char *field = sprof_line_field(printer->listing, printer->part, line);
    if (field) {
        put(printer, line->is_own ? SPROF_INK_SOURCE : SPROF_INK_FAINT, field);
        skip(printer, 2);
    }
    if (line->skid_share > 0) {
        put_format(printer, SPROF_INK_HOT, "◆ likely cause of the %.1f%% at 0x%" PRIx64,
                   100 * line->skid_share, line->skid_address);
        skip(printer, 2);
    }
    put(printer, SPROF_INK_WARM, sprof_line_remarks(printer->listing, printer->part, line));
    end_row(printer);
}

/* Returns the index of the next line that is shown. */
static size_t put_gap(struct printer *printer, size_t first)
{
    const struct sprof_listed *lines = printer->part->lines.items;
    size_t end = first;
    while (end < printer->part->lines.count && !lines[end].is_shown)
        end++;
    size_t count = end - first;
    put_numbers(printer, &lines[first], count, "");
    put_margin(printer, sprof_margin_above(&printer->arrows, first));
    put_format(printer, SPROF_INK_FAINT, "··· %zu %sinstruction%s", count,
               printer->part->routine ? "" : "sampled ", count == 1 ? "" : "s");
    end_row(printer);
    printer->above.frame_count = 0;
    return end;
}

void sprof_print_rows(const struct sprof_listing *listing, const struct sprof_part *part,
                      const struct sprof_terminal *terminal)
{
    struct printer printer = {.listing = listing,
                              .part = part,
                              .terminal = terminal,
                              .table = listing->table,
                              .has_runs = part->routine &&
                                          sprof_map_count(&listing->executions->blocks) > 0};
    const struct sprof_listed *lines = part->lines.items;
    printer.table->failed |= !sprof_draw_arrows(&printer.arrows, part);
    put_headings(&printer);
    for (size_t i = 0; !printer.table->failed && i < part->lines.count;) {
        if (i > 0 && part->routine && sprof_starts_block(&lines[i])) {
            start_row_above(&printer, i);
            end_row(&printer);
        }
        if (!lines[i].is_shown) {
            i = put_gap(&printer, i);
            continue;
        }
        put_source(&printer, i);
        put_instruction(&printer, i, sprof_starts_block(&lines[i]) || !lines[i - 1].is_shown);
        i++;
    }
    sprof_vec_free(&printer.arrows.margins);
}
