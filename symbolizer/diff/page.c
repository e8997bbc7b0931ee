#include "diff/page.h"

#include "export/html/document.h"

struct page {
    const struct sprof_runs *runs;
    struct sprof_html_data data;
    struct sprof_map functions; /* labels, by the key that matches them */
    struct sprof_buffer key;
};

static uint32_t function_index(struct page *page, struct sprof_run_label label)
{
    sprof_match_key(page->runs, &label, &page->key);
    struct sprof_run_label *known =
        page->key.failed
            ? NULL
            : sprof_map_put(&page->functions, page->key.bytes.items, page->key.bytes.count, NULL);
    page->data.failed |= !known;
    if (!known)
        return 0;
    *known = label;
    return sprof_map_index(known);
}

static void write_paths(struct sprof_html_data *data, const char *key, struct sprof_strings paths)
{
    sprof_html_open(data, key, '[');
    for (size_t i = 0; i < paths.count; i++)
        sprof_html_text(data, NULL, paths.items[i]);
    sprof_html_close(data, ']');
}

static void write_summary(struct page *page, const struct sprof_change *total, size_t changed_rows,
                          struct sprof_table *table)
{
    const struct sprof_runs *runs = page->runs;
    struct sprof_html_data *data = &page->data;
    sprof_html_text(data, "event", runs->event);
    sprof_html_number(data, "isTime", runs->event_is_clock);
    sprof_html_text(data, "total", sprof_diff_describe(table, total, runs->event_is_clock));
    sprof_html_text(data, "verdict", sprof_verdict_name(total->verdict));
    sprof_html_number(data, "changed", (int64_t)changed_rows);
    sprof_html_number(data, "compared", (int64_t)sprof_map_count(&table->all_rows));
    sprof_html_text(data, "sampling", sprof_runs_describe_sampling(runs, table));
    sprof_html_open(data, "sides", '[');
    for (enum sprof_side side = SPROF_BEFORE; side < SPROF_SIDES; side++)
        sprof_html_text(data, NULL, sprof_runs_describe_side(runs, side, table));
    sprof_html_close(data, ']');
    sprof_html_open(data, "notes", '[');
    for (size_t i = 0; i < sprof_map_count(&runs->notes.notes); i++)
        sprof_html_text(data, NULL, sprof_summary_note(&runs->notes, i));
    sprof_html_close(data, ']');
}

static void write_frames(struct page *page)
{
    const struct sprof_map *frames = &page->runs->frames;
    sprof_html_number(&page->data, "frameCount", (int64_t)sprof_map_count(frames));
    for (size_t i = 0; i < sprof_map_count(frames); i++) {
        const struct sprof_run_frame *frame = sprof_map_at(frames, i);
        sprof_html_bulk(&page->data, frame->caller);
        sprof_html_bulk(&page->data, function_index(page, frame->label));
        for (enum sprof_side side = SPROF_BEFORE; side < SPROF_SIDES; side++)
            sprof_html_bulk(&page->data, frame->self[side]);
    }
}

static void write_rows(struct page *page, struct sprof_table *table)
{
    struct sprof_html_data *data = &page->data;
    sprof_html_open(data, "rows", '[');
    for (size_t i = 0; i < table->rows.count; i++) {
        const struct sprof_row *row = table->rows.items[i];
        const struct sprof_diff_row *detail = sprof_row_subject(row)->detail;
        sprof_html_open(data, NULL, '{');
        sprof_html_number(data, "fn", function_index(page, detail->label));
        for (size_t at = 0; at < table->columns.count; at++) {
            const struct sprof_column *column = &table->columns.items[at];
            struct sprof_value value = column->get(table, row, column->argument);
            if (column->heading || value.kind == SPROF_VALUE_REAL)
                sprof_html_value(data, column->heading ? column->heading : column->field[0], value);
        }
        sprof_html_close(data, '}');
    }
    sprof_html_close(data, ']');
}

static void write_functions(struct page *page)
{
    struct sprof_html_data *data = &page->data;
    sprof_html_open(data, "functions", '[');
    for (size_t i = 0; i < sprof_map_count(&page->functions); i++) {
        const struct sprof_run_label *label = sprof_map_at(&page->functions, i);
        sprof_html_open(data, NULL, '{');
        sprof_html_text(data, "name", label->function);
        sprof_html_text(data, "label", label->short_function);
        sprof_html_text(data, "module", label->module);
        sprof_html_close(data, '}');
    }
    sprof_html_close(data, ']');
}

bool sprof_diff_print_page(const struct sprof_runs *runs, const struct sprof_diff_options *options,
                           const struct sprof_change *total, size_t changed_rows,
                           struct sprof_table *table, FILE *out)
{
    struct page page = {.runs = runs, .functions = SPROF_MAP_OF(struct sprof_run_label)};
    struct sprof_error out_of_memory;
    if (!sprof_html_start(&page.data, &out_of_memory))
        return false;
    write_paths(&page.data, "before", options->before);
    write_paths(&page.data, "after", options->after);
    write_summary(&page, total, changed_rows, table);
    write_frames(&page);
    write_rows(&page, table);
    write_functions(&page);
    page.data.failed |= table->failed;
    sprof_map_clear(&page.functions);
    sprof_buffer_free(&page.key);
    return sprof_html_finish(&page.data, out, &out_of_memory);
}
