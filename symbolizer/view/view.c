#include "view/view.h"

#include <strings.h>

#include "analysis/names.h"

static const struct sprof_view *const views[] = {
    &sprof_view_function, &sprof_view_line,   &sprof_view_block,  &sprof_view_instruction,
    &sprof_view_file,     &sprof_view_module, &sprof_view_thread, &sprof_view_process,
    &sprof_view_command,  &sprof_view_cpu,    &sprof_view_time,   &sprof_view_branch,
    &sprof_view_path,     &sprof_view_field,  &sprof_view_type,   &sprof_view_state,
    &sprof_view_wait,     &sprof_view_data,   &sprof_view_level,  &sprof_view_sharing,
};

const struct sprof_view *sprof_view_named(const char *name, struct sprof_error *error)
{
    struct sprof_name_list known = {0};
    for (size_t i = 0; i < SPROF_COUNT_OF(views); i++) {
        if (strcasecmp(name, views[i]->name) == 0)
            return views[i];
        sprof_name_list_add(&known, views[i]->name);
    }
    sprof_error_set(error, "there is no --by \"%s\": choose from %s", name, known.text);
    return NULL;
}

static void add_columns(struct sprof_table *table, const struct sprof_view_request *request)
{
    const struct sprof_view *view = request->view;
    bool has_no_totals = view->name_cell || view->has_no_totals;
    unsigned shown = SPROF_SHOW_SELF | (request->shows_samples ? SPROF_SHOW_ALL_SAMPLES : 0) |
                     (has_no_totals ? 0 : SPROF_SHOW_TOTAL) |
                     (request->is_overview ? 0 : SPROF_SHOW_SAMPLES);
    sprof_table_add_cost_columns(table, shown, has_no_totals ? SPROF_ORDER_SELF : request->order);
    sprof_table_add_columns(table, view->columns);
    sprof_table_add_cost_fields(table);
}

bool sprof_view_fill(struct sprof_table *table, const struct sprof_view_request *request,
                     struct sprof_error *error)
{
    const struct sprof_view *view = request->view;
    if (view->columns)
        add_columns(table, request);
    if (view->name_frame)
        sprof_charge_lone_frames(table, view->name_frame);
    else if (view->name_cell)
        sprof_charge_cells(table, view->name_cell);
    else if (!view->fill(table, request, error))
        return false;
    sprof_follow_trail(table);
    return sprof_table_check(table, error);
}
