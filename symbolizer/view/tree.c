#include "table/call_tree.h"
#include "view/view.h"

static bool fill_tree(struct sprof_table *table, const struct sprof_view_request *request,
                      struct sprof_error *error)
{
    sprof_table_add_columns(table, SPROF_COLUMNS(&sprof_field_depth));
    if (request->may_stream)
        table->stream_rows = sprof_stream_call_tree;
    else
        sprof_charge_call_tree(table, request->top, request->least_share);
    return sprof_table_check(table, error);
}

const struct sprof_view sprof_view_tree = {
    .name = "tree",
    .columns = sprof_function_columns,
    .order = SPROF_ORDER_TOTAL,
    .is_tree = true,
    .fill = fill_tree,
};
