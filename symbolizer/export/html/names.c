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
    sprof_html_set(data, "lineCount",
                   json_integer((json_int_t)sprof_map_count(&names->lines.all_rows)));
    for (size_t i = 0; i < sprof_map_count(&names->lines.all_rows); i++) {
        const struct sprof_subject *line =
            sprof_row_subject(sprof_map_at(&names->lines.all_rows, i));
        struct sprof_subject function = {.function = line->function, .module = line->module};
        sprof_html_bulk(data, index_in(&names->functions, function));
        sprof_html_bulk(data, (uint64_t)(want_lines(names, line->file, span_around(line)) + 1));
        sprof_html_bulk(data, line->line);
    }
}

static void write_functions(struct sprof_html_data *data, struct sprof_html_names *names)
{
    struct sprof_table *table = &names->functions;
    sprof_html_list(data, "functions");
    for (size_t i = 0; i < sprof_map_count(&table->all_rows); i++) {
        const struct sprof_subject *subject = sprof_row_subject(sprof_map_at(&table->all_rows, i));
        const struct sprof_function *function = subject->function;
        struct span start = {function->line, function->line};
        json_t *module = sprof_shown_json(sprof_subject_part(table, subject, &sprof_field_module));
        sprof_html_item(
            data, json_pack("{so so so sI sI}", "name", sprof_printable_json(function->name),
                            "label", sprof_printable_json(function->short_name), "module", module,
                            "file", (json_int_t)want_lines(names, function->file, start), "line",
                            (json_int_t)function->line));
    }
}

static int indent_of(const char *raw)
{
    int width = 0;
    for (; width < MAX_INDENT && (*raw == ' ' || *raw == '\t'); raw++)
        width += *raw == ' ' ? 1 : TAB_WIDTH - width % TAB_WIDTH;
    return width;
}

/* Appends the line's number and its text, if the file has it. */
static json_t *with_source_line(json_t *source, struct sprof_table *table, const char *path,
                                uint32_t line)
{
    const char *raw = sprof_sources_raw_line(&table->sources, path, line);
    const char *text = sprof_sources_line(&table->sources, path, line);
    if (!raw || !text)
        return source;
    const char *indented = sprof_table_printf(table, "%*s%s", indent_of(raw), "", text);
    source = sprof_json_appended(source, json_integer(line));
    return sprof_json_appended(source, sprof_printable_json(indented));
}

static int by_first(const void *left, const void *right)
{
    const struct span *a = left;
    const struct span *b = right;
    return SPROF_COMPARE(a->first, b->first);
}

static json_t *file_json(struct sprof_table *table, struct file *file)
{
    const char *path = sprof_map_key(file);
    json_t *source = json_array();
    sprof_vec_sort(&file->spans, by_first);
    uint64_t line = 1;
    for (size_t i = 0; i < file->spans.count; i++) {
        struct span span = file->spans.items[i];
        for (line = SPROF_MAX(line, span.first); line <= SPROF_MIN(span.last, UINT32_MAX); line++)
            source = with_source_line(source, table, path, (uint32_t)line);
    }
    return json_pack("{so so so}", "path", sprof_printable_json(path), "name",
                     sprof_printable_json(sprof_sources_short_name(&table->sources, path)),
                     "source", source);
}

void sprof_html_write_names(struct sprof_html_data *data, struct sprof_html_names *names)
{
    write_lines(data, names);
    write_functions(data, names);
    sprof_html_list(data, "files");
    for (size_t i = 0; i < sprof_map_count(&names->files); i++)
        sprof_html_item(data, file_json(&names->lines, sprof_map_at(&names->files, i)));
    data->failed |= names->failed || names->functions.failed || names->lines.failed ||
                    names->lines.sources.failed;
}
