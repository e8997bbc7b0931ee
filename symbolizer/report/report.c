#include "sprof/report.h"

#include "load/load.h"
#include "report/plan.h"
#include "report/text.h"
#include "table/call_tree.h"
#include "table/print.h"

bool sprof_report_check(const struct sprof_report_options *options, struct sprof_error *error)
{
    struct sprof_view_request request;
    enum sprof_format format;
    return sprof_report_plan(options, &request, &format, error);
}

static bool print_data(const struct sprof_page *page, struct sprof_table *table,
                       enum sprof_format format, struct sprof_error *error)
{
    sprof_table_sort(table, page->request.order,
                     page->options->top ? page->options->top : SPROF_ALL_ROWS);
    if (page->request.view->is_tree)
        sprof_arrange_call_tree(table);
    if (format == SPROF_FORMAT_CSV)
        sprof_summary_hand_over_notes(page->summary, page->profile->input);
    if (!table->failed)
        table->failed = format == SPROF_FORMAT_CSV
                            ? !sprof_print_csv(table, page->out)
                            : !sprof_print_json(table, page->summary, page->out);
    return sprof_table_check(table, error);
}

static bool print_page(const struct sprof_page *page, enum sprof_format format,
                       struct sprof_error *error)
{
    struct sprof_table table = sprof_table_empty(page->profile);
    bool ok = sprof_view_fill(&table, &page->request, error);
    for (size_t i = 0; ok && i < table.notes.count; i++)
        ok = sprof_summary_add_note(page->summary, table.notes.items[i]) ||
             sprof_out_of_memory(error);
    if (ok && format != SPROF_FORMAT_TEXT)
        ok = print_data(page, &table, format, error);
    else if (ok && page->request.is_overview)
        ok = sprof_print_overview(page, &table, error);
    else if (ok)
        ok = sprof_print_view(page, &table, error);
    sprof_table_clear(&table);
    return ok;
}

bool sprof_report(const struct sprof_input *input, const struct sprof_report_options *options,
                  FILE *out, struct sprof_error *error)
{
    struct sprof_profile profile;
    struct sprof_summary summary = {0};
    struct sprof_page page = {
        .profile = &profile, .summary = &summary, .options = options, .out = out};
    enum sprof_format format;
    if (!sprof_report_plan(options, &page.request, &format, error))
        return false;
    struct sprof_profile_needs needs = page.request.view->needs;
    needs.commands = page.request.is_overview;
    bool ok = sprof_profile_load_unredacted(&profile, input, &needs, error) &&
              sprof_summarize(&summary, &profile, error) && print_page(&page, format, error);
    sprof_summary_clear(&summary);
    sprof_profile_clear(&profile);
    return ok;
}
