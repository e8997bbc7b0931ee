#include "sprof/report.h"

#include <strings.h>

#include "analysis/names.h"
#include "report/text.h"
#include "table/call_tree.h"
#include "table/print.h"

enum format {
    FORMAT_TEXT,
    FORMAT_CSV,
    FORMAT_JSON
};

/* `names` ends with NULL. Leaves `index` alone when nothing was typed. */
static bool choose(const char *option, const char *typed, const char *const *names, unsigned *index,
                   struct sprof_error *error)
{
    if (!typed)
        return true;
    struct sprof_name_list known = {0};
    for (*index = 0; names[*index]; ++*index) {
        if (strcasecmp(typed, names[*index]) == 0)
            return true;
        sprof_name_list_add(&known, names[*index]);
    }
    return sprof_fail(error, "there is no %s \"%s\": choose from %s", option, typed, known.text);
}

static const struct sprof_view *choose_view(const struct sprof_report_options *options,
                                            struct sprof_error *error)
{
    const struct sprof_view *by = sprof_view_named(options->by ? options->by : "function", error);
    if (!by)
        return NULL;
    if ((by != &sprof_view_function) + options->tree + !!options->callers + !!options->callees >
        1) {
        sprof_error_set(error, "give only one of --by, --tree, --callers and --callees");
        return NULL;
    }
    if (options->callers || options->callees)
        return options->callers ? &sprof_view_callers : &sprof_view_callees;
    return options->tree ? &sprof_view_tree : by;
}

static bool plan(const struct sprof_report_options *options, struct sprof_view_request *request,
                 enum format *format, struct sprof_error *error)
{
    static const char *const formats[] = {
        [FORMAT_TEXT] = "text", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json", NULL};
    static const char *const orders[] = {
        [SPROF_ORDER_SELF] = "self", [SPROF_ORDER_TOTAL] = "total", NULL};
    const struct sprof_view *view = choose_view(options, error);
    if (!view)
        return false;
    unsigned format_index = FORMAT_TEXT;
    unsigned order = view->order;
    if (!choose("--format", options->format, formats, &format_index, error) ||
        !choose("--order", options->order, orders, &order, error))
        return false;
    if (view->is_tree && order != SPROF_ORDER_TOTAL)
        return sprof_fail(error, "a tree is always in order of total: leave out --order self");
    *format = (enum format)format_index;
    *request = (struct sprof_view_request){
        .view = view,
        .argument = options->callers ? options->callers : options->callees,
        .order = (enum sprof_order)order,
        .is_brief = *format == FORMAT_TEXT && view == &sprof_view_function && !options->by};
    return true;
}

bool sprof_report_check(const struct sprof_report_options *options, struct sprof_error *error)
{
    struct sprof_view_request request;
    enum format format;
    return plan(options, &request, &format, error);
}

static bool print_data(const struct sprof_page *page, struct sprof_table *table, enum format format,
                       struct sprof_error *error)
{
    sprof_table_sort(table, page->request.order,
                     page->options->top ? page->options->top : SPROF_ALL_ROWS);
    if (page->request.view->is_tree)
        sprof_arrange_call_tree(table);
    if (format == FORMAT_CSV)
        sprof_summary_hand_over_notes(page->summary, page->profile->input);
    if (!table->failed)
        table->failed = format == FORMAT_CSV ? !sprof_print_csv(table, page->out)
                                             : !sprof_print_json(table, page->summary, page->out);
    return sprof_table_check(table, error);
}

static bool print_page(const struct sprof_page *page, enum format format, struct sprof_error *error)
{
    struct sprof_table table = sprof_table_empty(page->profile);
    bool ok = sprof_view_fill(&table, &page->request, error);
    for (size_t i = 0; ok && i < table.notes.count; i++)
        ok = sprof_summary_add_note(page->summary, table.notes.items[i]) ||
             sprof_out_of_memory(error);
    if (ok && format != FORMAT_TEXT)
        ok = print_data(page, &table, format, error);
    else if (ok && page->request.is_brief)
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
    enum format format;
    if (!plan(options, &page.request, &format, error))
        return false;
    bool ok = sprof_profile_load(&profile, input, &page.request.view->needs, error) &&
              sprof_summarize(&summary, &profile, error) && print_page(&page, format, error);
    sprof_summary_clear(&summary);
    sprof_profile_clear(&profile);
    return ok;
}
