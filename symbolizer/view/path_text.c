#include <inttypes.h>
#include <string.h>

#include "support/text.h"
#include "table/terminal.h"
#include "view/path.h"

enum {
    INDENT = 2,
    MAX_COLUMN_WIDTH = 44
};

struct line {
    const char *where;
    const char *words;
    const char *source;
};

const char *sprof_step_kind_name(enum sprof_step_kind kind)
{
    static const char *const names[] = {
        [SPROF_STEP_TAKEN] = "taken",   [SPROF_STEP_NOT_TAKEN] = "not taken",
        [SPROF_STEP_LOOP] = "loop",     [SPROF_STEP_REPEAT] = "repeat",
        [SPROF_STEP_JUMP] = "jump",     [SPROF_STEP_CALL] = "call",
        [SPROF_STEP_RETURN] = "return", [SPROF_STEP_KERNEL] = "enter kernel",
        [SPROF_STEP_BRANCH] = "branch", [SPROF_STEP_GAP] = "gap"};
    return names[kind];
}

static const char *loop_words(struct sprof_table *table, const struct sprof_path_row *path,
                              size_t index)
{
    const struct sprof_source_step *step = path->route.steps[index];
    const char *name = sprof_step_kind_name(step->kind);
    uint32_t least = path->least_rounds[index];
    uint32_t most = path->most_rounds[index];
    if (step->began_earlier)
        return sprof_table_printf(table, "%s, %" PRIu32 " or more rounds", name, least);
    if (least < most)
        return sprof_table_printf(table, "%s, %" PRIu32 " to %" PRIu32 " rounds", name, least,
                                  most);
    return sprof_table_printf(table, "%s, %" PRIu32 " round%s", name, least, least == 1 ? "" : "s");
}

const char *sprof_step_words(struct sprof_table *table, const struct sprof_path_row *path,
                             size_t index)
{
    const struct sprof_source_step *step = path->route.steps[index];
    enum sprof_step_kind kind = step->kind;
    const char *name = sprof_step_kind_name(kind);
    if (kind == SPROF_STEP_LOOP || kind == SPROF_STEP_REPEAT)
        return loop_words(table, path, index);
    if (kind == SPROF_STEP_GAP)
        return "(steps are missing)";
    bool is_conditional = kind == SPROF_STEP_TAKEN || kind == SPROF_STEP_NOT_TAKEN;
    bool stays = memcmp(&step->from, &step->to, sizeof(step->to)) == 0;
    if (kind == SPROF_STEP_KERNEL || (is_conditional && stays) ||
        (kind == SPROF_STEP_NOT_TAKEN && !step->to.line))
        return name;
    const char *target = sprof_target_words(table, &step->from, &step->to,
                                            kind == SPROF_STEP_CALL || kind == SPROF_STEP_RETURN);
    const char *link = is_conditional ? ", to " : " to ";
    return target ? sprof_table_printf(table, "%s%s%s", name, kind == SPROF_STEP_CALL ? " " : link,
                                       target)
                  : NULL;
}

const char *sprof_caller_words(struct sprof_table *table, const struct sprof_subject *caller)
{
    const char *where = caller->line ? sprof_subject_where(table, caller) : NULL;
    return where ? sprof_table_printf(table, "%s (%s)", caller->function->short_name, where)
                 : caller->function->short_name;
}

static struct line line_of(struct sprof_table *table, const struct sprof_subject *at,
                           const char *words, int depth)
{
    const char *where = at->module ? sprof_subject_where(table, at) : "";
    if (at->module && !at->line && at->function->is_named && where)
        where = sprof_table_printf(table, "%s 0x%" PRIx64, at->function->short_name, at->address);
    const char *source = sprof_subject_part(table, at, &sprof_field_source).text;
    return (struct line){
        where, words ? sprof_table_printf(table, "%*s%s", depth * INDENT, "", words) : NULL,
        source ? source : ""};
}

static size_t widen(size_t width, const char *text)
{
    size_t wanted = SPROF_MIN(sprof_text_width(text), MAX_COLUMN_WIDTH);
    return SPROF_MAX(width, wanted);
}

static int padding(const char *text, size_t width)
{
    size_t used = sprof_text_width(text);
    return INDENT + (int)(width > used ? width - used : 0);
}

static bool put_lines(struct sprof_table *table, const struct sprof_terminal *terminal,
                      const struct line *lines, size_t count)
{
    size_t where_width = 0;
    size_t words_width = 0;
    for (const struct line *line = lines; line < lines + count; line++) {
        where_width = widen(where_width, line->where);
        words_width = widen(words_width, line->words);
    }
    for (const struct line *line = lines; line < lines + count; line++) {
        const char *text = sprof_table_printf(table, "%*s%s%*s%s%*s%s", INDENT, "", line->where,
                                              padding(line->where, where_width), "", line->words,
                                              *line->source ? padding(line->words, words_width) : 0,
                                              "", line->source);
        if (!text ||
            !sprof_terminal_line(terminal,
                                 line + 1 < lines + count ? SPROF_INK_PLAIN : SPROF_INK_WARM, text))
            return false;
    }
    return true;
}

static bool put_heading(struct sprof_table *table, const struct sprof_terminal *terminal,
                        const struct sprof_row *row)
{
    const struct sprof_subject *subject = sprof_row_subject(row);
    const struct sprof_path_row *path = subject->detail;
    const char *text =
        sprof_table_printf(table, "%.1f%% (%" PRIu64 " sample%s) in %s", path->percent, row->rank,
                           row->rank == 1 ? "" : "s", subject->function->short_name);
    for (size_t i = 0; text && i < path->route.caller_count; i++)
        text = sprof_table_printf(table, "%s%s%s", text, i ? " < " : ", from ",
                                  sprof_caller_words(table, path->route.callers[i]));
    return !table->failed && sprof_terminal_paragraph(terminal, SPROF_INK_BOLD, "", text);
}

static bool put_path(struct sprof_table *table, const struct sprof_terminal *terminal,
                     const struct sprof_row *row)
{
    const struct sprof_subject *subject = sprof_row_subject(row);
    const struct sprof_path_row *path = subject->detail;
    const struct sprof_route *route = &path->route;
    struct line lines[SPROF_MAX_STEPS + 1];
    for (size_t i = 0; i < route->step_count; i++)
        lines[i] = line_of(table, &route->steps[i]->from, sprof_step_words(table, path, i),
                           route->depths[i]);
    lines[route->step_count] = line_of(table, subject, "sampled", route->sample_depth);
    fputc('\n', terminal->out);
    return !table->failed && put_heading(table, terminal, row) &&
           put_lines(table, terminal, lines, route->step_count + 1U);
}

bool sprof_print_paths(struct sprof_table *table, const struct sprof_terminal *terminal)
{
    bool ok = table->title && sprof_terminal_paragraph(terminal, SPROF_INK_BOLD, "", table->title);
    for (size_t i = 0; ok && i < table->rows.count; i++)
        ok = put_path(table, terminal, table->rows.items[i]);
    return ok;
}
