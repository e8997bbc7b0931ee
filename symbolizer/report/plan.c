#include "report/plan.h"

#include "analysis/names.h"
#include "view/field.h"

static const double LEAST_TREE_SHARE = 0.01;

static const struct sprof_view *choose_view(const struct sprof_report_options *options,
                                            struct sprof_error *error)
{
    const struct sprof_view *by = sprof_view_named(options->by ? options->by : "function", error);
    if (!by)
        return NULL;
    if (sprof_is_data_view(by) && options->callers && !options->tree && !options->callees)
        return &sprof_view_field_users;
    if ((by != &sprof_view_function) + options->tree + !!options->callers + !!options->callees >
        1) {
        sprof_error_set(error, "give only one of --by, --tree, --callers and --callees");
        return NULL;
    }
    if (options->callers || options->callees)
        return options->callers ? &sprof_view_callers : &sprof_view_callees;
    return options->tree ? &sprof_view_tree : by;
}

bool sprof_report_plan(const struct sprof_report_options *options,
                       struct sprof_view_request *request, enum sprof_format *format,
                       struct sprof_error *error)
{
    static const char *const formats[] = {[SPROF_FORMAT_TEXT] = "text",
                                          [SPROF_FORMAT_CSV] = "csv",
                                          [SPROF_FORMAT_JSON] = "json",
                                          NULL};
    static const char *const orders[] = {
        [SPROF_ORDER_SELF] = "self", [SPROF_ORDER_TOTAL] = "total", NULL};
    const struct sprof_view *view = choose_view(options, error);
    if (!view)
        return false;
    unsigned format_index = SPROF_FORMAT_TEXT;
    unsigned order = view->order;
    if (!sprof_choose_word("--format", options->format, formats, &format_index, error) ||
        !sprof_choose_word("--order", options->order, orders, &order, error))
        return false;
    if (view->is_tree && order != SPROF_ORDER_TOTAL)
        return sprof_fail(error, "a tree is always in order of total: leave out --order self");
    if (options->interval_ns && view != &sprof_view_time)
        return sprof_fail(error, "--interval is for --by time");
    *format = (enum sprof_format)format_index;
    *request = (struct sprof_view_request){
        .view = view,
        .argument = options->callers ? options->callers : options->callees,
        .top = options->top,
        .interval_ns = options->interval_ns,
        .shows_samples = options->shows_samples,
        .least_share = *format == SPROF_FORMAT_TEXT && !options->top ? LEAST_TREE_SHARE : 0,
        .order = (enum sprof_order)order,
        .may_stream =
            *format != SPROF_FORMAT_TEXT && (!options->top || options->top == SPROF_ALL_ROWS),
        .is_overview =
            *format == SPROF_FORMAT_TEXT && view == &sprof_view_function && !options->by};
    return true;
}
