#include "export/html/names.h"

#include <string.h>

#include "table/columns.h"

enum {
    CONTEXT_LINES = 4,
    /* A line this near to the start of its function is shown with all that comes before it. */
    LEAD_IN_LINES = 60,
    TAB_WIDTH = 8,
    MAX_INDENT = 120,
};

struct span {
    uint64_t first;
    uint64_t last;
};

struct file {
    SPROF_VEC(struct span) spans;
};

struct sprof_html_names sprof_html_names_empty(struct sprof_profile *profile)
{
    return (struct sprof_html_names){.functions = sprof_table_empty(profile),
                                     .lines = sprof_table_empty(profile),
                                     .files = SPROF_MAP_OF(struct file)};
}

void sprof_html_names_clear(struct sprof_html_names *names)
{
    for (size_t i = 0; i < sprof_map_count(&names->files); i++) {
        struct file *file = sprof_map_at(&names->files, i);
        sprof_vec_free(&file->spans);
    }
    sprof_map_clear(&names->files);
    sprof_table_clear(&names->functions);
    sprof_table_clear(&names->lines);
}

static uint32_t index_in(struct sprof_table *table, struct sprof_subject subject)
{
    const struct sprof_row *row = sprof_table_row(table, &subject);
    return row ? sprof_map_index(row) : 0;
}

uint32_t sprof_html_line(struct sprof_html_names *names, const struct sprof_subject *subject)
{
    return index_in(&names->lines, (struct sprof_subject){.function = subject->function,
                                                          .module = subject->module,
                                                          .file = subject->file,
                                                          .line = subject->line});
}

/* The file's index, or -1 for none. */
static int64_t want_lines(struct sprof_html_names *names, const char *path, struct span span)
{
    if (!path)
        return -1;
    struct file *file = sprof_map_put(&names->files, path, strlen(path), NULL);
    names->failed |= !file || (span.last > 0 && !sprof_vec_push(&file->spans, span));
    return file ? (int64_t)sprof_map_index(file) : -1;
}

static struct span span_around(const struct sprof_subject *subject)
{
    const struct sprof_function *function = subject->function;
    uint64_t line = subject->line;
    if (line == 0)
        return (struct span){0};
    struct span span = {line > CONTEXT_LINES ? line - CONTEXT_LINES : 1, line + CONTEXT_LINES};
    if (function->file != subject->file || function->line == 0 || function->line > line)
        return span;
    if (line - function->line <= LEAD_IN_LINES)
        span.first = function->line;
    return span;
}

static void write_lines(struct sprof_html_data *data, struct sprof_html_names *names)
{
    sprof_html_open(data, "lines", '[');
    for (size_t i = 0; i < sprof_map_count(&names->lines.all_rows); i++) {
        const struct sprof_subject *line =
            sprof_row_subject(sprof_map_at(&names->lines.all_rows, i));
        struct sprof_subject function = {.function = line->function, .module = line->module};
        sprof_html_open(data, NULL, '{');
        sprof_html_number(data, "fn", index_in(&names->functions, function));
        sprof_html_number(data, "file", want_lines(names, line->file, span_around(line)));
        sprof_html_number(data, "line", line->line);
        sprof_html_close(data, '}');
    }
    sprof_html_close(data, ']');
}

static void write_functions(struct sprof_html_data *data, struct sprof_html_names *names)
{
    struct sprof_table *table = &names->functions;
    sprof_html_open(data, "functions", '[');
    for (size_t i = 0; i < sprof_map_count(&table->all_rows); i++) {
        const struct sprof_subject *subject = sprof_row_subject(sprof_map_at(&table->all_rows, i));
        const struct sprof_function *function = subject->function;
        struct span start = {function->line, function->line};
        sprof_html_open(data, NULL, '{');
        sprof_html_text(data, "name", function->name);
        sprof_html_text(data, "label", function->short_name);
        sprof_html_value(data, "module", sprof_subject_part(table, subject, &sprof_field_module));
        sprof_html_number(data, "file", want_lines(names, function->file, start));
        sprof_html_number(data, "line", function->line);
        sprof_html_close(data, '}');
    }
    sprof_html_close(data, ']');
}

static int indent_of(const char *raw)
{
    int width = 0;
    for (; width < MAX_INDENT && (*raw == ' ' || *raw == '\t'); raw++)
        width += *raw == ' ' ? 1 : TAB_WIDTH - width % TAB_WIDTH;
    return width;
}

static void write_source_line(struct sprof_html_data *data, struct sprof_table *table,
                              const char *path, uint32_t line)
{
    const char *raw = sprof_sources_raw_line(&table->sources, path, line);
    const char *text = sprof_sources_line(&table->sources, path, line);
    if (!raw || !text)
        return;
    sprof_html_open(data, NULL, '[');
    sprof_html_number(data, NULL, line);
    sprof_html_text(data, NULL, sprof_table_printf(table, "%*s%s", indent_of(raw), "", text));
    sprof_html_close(data, ']');
}

static int by_first(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    return SPROF_COMPARE(a->first, b->first);
}

static void write_file(struct sprof_html_data *data, struct sprof_table *table, struct file *file)
{
    const char *path = sprof_map_key(file);
    sprof_html_open(data, NULL, '{');
    sprof_html_text(data, "path", path);
    sprof_html_text(data, "name", sprof_sources_short_name(&table->sources, path));
    sprof_html_open(data, "source", '[');
    sprof_vec_sort(&file->spans, by_first);
    uint64_t line = 1;
    for (size_t i = 0; i < file->spans.count; i++) {
        struct span span = file->spans.items[i];
        for (line = SPROF_MAX(line, span.first); line <= SPROF_MIN(span.last, UINT32_MAX); line++)
            write_source_line(data, table, path, (uint32_t)line);
    }
    sprof_html_close(data, ']');
    sprof_html_close(data, '}');
}

void sprof_html_write_names(struct sprof_html_data *data, struct sprof_html_names *names)
{
    write_lines(data, names);
    write_functions(data, names);
    sprof_html_open(data, "files", '[');
    for (size_t i = 0; i < sprof_map_count(&names->files); i++)
        write_file(data, &names->lines, sprof_map_at(&names->files, i));
    sprof_html_close(data, ']');
    data->failed |= names->failed || names->functions.failed || names->lines.failed ||
                    names->lines.sources.failed;
}
