#include "diff/page.h"

#include "diff/uneven.h"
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

static const char *order_name(enum sprof_order order)
{
    return order == SPROF_ORDER_SELF ? "self" : "total";
}

static void write_summary(struct page *page, const struct sprof_change *total,
                          struct sprof_table *table)
{
    const struct sprof_runs *runs = page->runs;
    const char *sides[] = {sprof_runs_describe_side(runs, SPROF_BEFORE, table),
                           sprof_runs_describe_side(runs, SPROF_AFTER, table)};
    const char *whole = sprof_diff_describe(table, total, runs->event_is_time);
    sprof_html_set_all(
        &page->data, json_pack("{so si so ss so so}", "event", sprof_printable_json(runs->event),
                               "isTime", runs->event_is_time, "whole", sprof_printable_json(whole),
                               "verdict", sprof_verdict_name(total->verdict), "sampling",
                               sprof_printable_json(sprof_runs_describe_sampling(runs, table)),
                               "sides", sprof_printables_json(sides, SPROF_SIDES)));
}

static void write_frames(struct page *page)
{
    const struct sprof_map *frames = &page->runs->frames;
    sprof_html_set(&page->data, "frameCount", json_integer((json_int_t)sprof_map_count(frames)));
    for (size_t i = 0; i < sprof_map_count(frames); i++) {
        const struct sprof_run_frame *frame = sprof_map_at(frames, i);
        sprof_html_bulk(&page->data, frame->caller);
        sprof_html_bulk(&page->data, function_index(page, frame->label));
        for (enum sprof_side side = SPROF_BEFORE; side < SPROF_SIDES; side++)
            sprof_html_bulk(&page->data, frame->self[side]);
    }
}

static json_int_t function_of(struct page *page, const struct sprof_row *row)
{
    const struct sprof_diff_row *detail = sprof_row_subject(row)->detail;
    return function_index(page, detail->label);
}

static json_t *row_json(struct page *page, struct sprof_table *table, const struct sprof_row *row)
{
    json_t *json = json_pack("{sI}", "fn", function_of(page, row));
    for (size_t at = 0; at < table->columns.count; at++) {
        const struct sprof_column *column = &table->columns.items[at];
        struct sprof_value value = column->get(table, row, column->argument);
        bool is_figure = column->heading && column->flags & SPROF_COLUMN_RIGHT;
        if (is_figure || value.kind == SPROF_VALUE_REAL)
            table->failed |=
                json_object_set_new(json, is_figure ? column->heading : column->field[0],
                                    sprof_shown_json(value)) != 0;
    }
    return json;
}

static void write_rows(struct page *page, struct sprof_table *table, enum sprof_order order)
{
    sprof_html_list(&page->data, order_name(order));
    for (size_t i = 0; i < sprof_map_count(&table->all_rows); i++)
        sprof_html_item(&page->data, row_json(page, table, sprof_map_at(&table->all_rows, i)));
}

static void write_listed(struct page *page, const struct sprof_table *table)
{
    sprof_html_set(&page->data, "listsAll",
                   json_boolean(table->rows.count == sprof_map_count(&table->all_rows)));
    sprof_html_list(&page->data, "listed");
    for (size_t i = 0; i < table->rows.count; i++)
        sprof_html_item(&page->data, json_integer(function_of(page, table->rows.items[i])));
}

/* Judges the runs as the other --order would, and writes the notes of both comparisons. */
static void write_other_rows(struct page *page, const struct sprof_table *asked,
                             enum sprof_order order)
{
    struct sprof_runs runs = *page->runs;
    runs.rows = runs.other_rows;
    runs.notes = (struct sprof_summary){0};
    struct sprof_table table = sprof_table_empty(asked->profile);
    struct sprof_map matches = SPROF_MAP_OF(struct sprof_match);
    table.failed = (order == SPROF_ORDER_SELF && !sprof_merge_uneven_modules(&runs, false)) ||
                   !sprof_match_runs(&runs, &matches);
    sprof_diff_add_columns(&table, &sprof_view_function, SPROF_FORMAT_JSON);
    for (size_t i = 0; !table.failed && i < sprof_map_count(&matches); i++) {
        const struct sprof_match *match = sprof_map_at(&matches, i);
        struct sprof_diff_row detail = {match->label, match->change, runs.event_is_time};
        sprof_table_detailed_row(&table, (struct sprof_subject){0}, &detail, sizeof(detail));
    }
    write_rows(page, &table, order);
    sprof_html_set(
        &page->data, "notes",
        sprof_with_warnings(sprof_with_warnings(json_array(), &page->runs->notes), &runs.notes));
    page->data.failed |= table.failed;
    sprof_map_clear(&matches);
    sprof_table_clear(&table);
    sprof_summary_clear(&runs.notes);
}

static void write_functions(struct page *page)
{
    sprof_html_list(&page->data, "functions");
    for (size_t i = 0; i < sprof_map_count(&page->functions); i++) {
        const struct sprof_run_label *label = sprof_map_at(&page->functions, i);
        sprof_html_item(&page->data,
                        json_pack("{so so so}", "name", sprof_printable_json(label->function),
                                  "label", sprof_printable_json(label->short_function), "module",
                                  sprof_printable_json(label->module)));
    }
}

bool sprof_diff_print_page(const struct sprof_runs *runs, const struct sprof_diff_options *options,
                           enum sprof_order order, const struct sprof_change *total,
                           struct sprof_table *table, FILE *out)
{
    struct page page = {.runs = runs, .functions = SPROF_MAP_OF(struct sprof_run_label)};
    struct sprof_error out_of_memory;
    if (!sprof_html_start(&page.data, &out_of_memory))
        return false;
    sprof_html_set(&page.data, "before",
                   sprof_printables_json(options->before.items, options->before.count));
    sprof_html_set(&page.data, "after",
                   sprof_printables_json(options->after.items, options->after.count));
    write_summary(&page, total, table);
    write_frames(&page);
    write_rows(&page, table, order);
    write_listed(&page, table);
    write_other_rows(&page, table,
                     order == SPROF_ORDER_SELF ? SPROF_ORDER_TOTAL : SPROF_ORDER_SELF);
    write_functions(&page);
    page.data.failed |= table->failed;
    sprof_map_clear(&page.functions);
    sprof_buffer_free(&page.key);
    return sprof_html_finish(&page.data, out, &out_of_memory);
}
