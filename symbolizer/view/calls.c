/* The direct callers and the direct callees of a function. A row stands for a call: its total is
 * the samples with that call on their stack, and its self those that landed in the callee. */
#include <string.h>

#include "analysis/names.h"
#include "view/choose.h"
#include "view/view.h"

static bool is_chosen(const struct sprof_call *call, const struct sprof_frame *frame)
{
    const bool *chosen = call->context;
    uint32_t id = sprof_profile_function(call->profile, frame)->id;
    return id != SPROF_NO_ID && chosen[id];
}

static bool name_caller(const struct sprof_call *call, struct sprof_subject *subject)
{
    if (!call->caller || !is_chosen(call, call->frame))
        return false;
    *subject = sprof_function_subject(call->profile, call->caller);
    return true;
}

static bool name_callee(const struct sprof_call *call, struct sprof_subject *subject)
{
    if (!call->caller || !is_chosen(call, call->caller))
        return false;
    *subject = sprof_function_subject(call->profile, call->frame);
    return true;
}

static bool name_chosen(const struct sprof_call *call, struct sprof_subject *subject)
{
    (void)subject;
    return is_chosen(call, call->frame);
}

/* The function's own shares, which the rows below divide. */
static void add_title(struct sprof_table *table, const char *relation, const char *name,
                      bool *chosen)
{
    struct sprof_table own = sprof_table_empty(table->profile);
    sprof_charge_frames(&own, name_chosen, chosen);
    const struct sprof_row *row = sprof_table_row(&own, &(struct sprof_subject){0});
    if (row) {
        uint32_t event = table->profile->lead_event;
        table->title = sprof_table_printf(
            table, "%s of %s, which has %.1f%% self and %.1f%% total %s", relation, name,
            sprof_row_percent(&own, row, sprof_cost_index(&own, SPROF_ORDER_SELF, event)).percent,
            sprof_row_percent(&own, row, sprof_cost_index(&own, SPROF_ORDER_TOTAL, event)).percent,
            table->profile->events.items[event].name);
    }
    table->failed |= own.failed;
    sprof_table_clear(&own);
}

/* Marks the functions of the one name that has `*name` in it, and gives that name. */
static bool *choose_by_part(struct sprof_profile *profile, const char **name,
                            struct sprof_error *error)
{
    struct sprof_table matches = sprof_table_empty(profile);
    bool *chosen = NULL;
    if (sprof_choose_functions(&matches, *name, error) &&
        !(chosen = calloc(profile->functions.count, sizeof(*chosen))))
        sprof_out_of_memory(error);
    for (size_t i = 0; chosen && i < matches.rows.count; i++) {
        const struct sprof_function *function = sprof_row_subject(matches.rows.items[i])->function;
        chosen[function->id] = true;
        *name = function->short_name;
    }
    sprof_table_clear(&matches);
    return chosen;
}

static void note_modules(struct sprof_table *table, const char *name, const bool *chosen)
{
    const struct sprof_profile *profile = table->profile;
    struct sprof_map paths = {0};
    struct sprof_name_list modules = {0};
    for (size_t id = 0; id < profile->functions.count; id++) {
        if (!chosen[id])
            continue;
        const struct sprof_module *module =
            sprof_profile_module(profile, profile->functions.items[id].module);
        bool added = false;
        table->failed |= !sprof_map_put(&paths, module->path, strlen(module->path), &added);
        if (added)
            sprof_name_list_add(&modules, sprof_module_name(module));
    }
    if (sprof_map_count(&paths) > 1)
        sprof_table_note(table,
                         "%zu modules have a function called %s, and the rows are of them all: %s",
                         sprof_map_count(&paths), name, modules.text);
    sprof_map_clear(&paths);
}

static bool fill_calls(struct sprof_table *table, const char *relation, sprof_frame_namer *namer,
                       const struct sprof_view_request *request, struct sprof_error *error)
{
    if (request->chosen) {
        sprof_charge_frames(table, namer, request->chosen);
        return true;
    }
    const char *name = request->argument;
    bool *chosen = sprof_find_functions(table->profile, name, error);
    if (!chosen)
        chosen = choose_by_part(table->profile, &name, error);
    if (!chosen)
        return false;
    sprof_charge_frames(table, namer, chosen);
    add_title(table, relation, name, chosen);
    note_modules(table, name, chosen);
    free(chosen);
    return true;
}

static bool fill_callers(struct sprof_table *table, const struct sprof_view_request *request,
                         struct sprof_error *error)
{
    return fill_calls(table, "Callers", name_caller, request, error);
}

static bool fill_callees(struct sprof_table *table, const struct sprof_view_request *request,
                         struct sprof_error *error)
{
    return fill_calls(table, "Callees", name_callee, request, error);
}

const struct sprof_view sprof_view_callers = {
    .name = "callers",
    .columns = sprof_function_columns,
    .order = SPROF_ORDER_TOTAL,
    .fill = fill_callers,
};

const struct sprof_view sprof_view_callees = {
    .name = "callees",
    .columns = sprof_function_columns,
    .order = SPROF_ORDER_TOTAL,
    .fill = fill_callees,
};
