/* The direct callers and the direct callees of a function. A row stands for a call: its total is
 * the samples with that call on their stack, and its self those that landed in the callee. */
#include "analysis/names.h"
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

static bool fill_calls(struct sprof_table *table, const char *relation, sprof_frame_namer *namer,
                       const struct sprof_view_request *request, struct sprof_error *error)
{
    if (request->chosen) {
        sprof_charge_frames(table, namer, request->chosen);
        return true;
    }
    bool *chosen = sprof_find_functions(table->profile, request->argument, error);
    if (!chosen)
        return false;
    sprof_charge_frames(table, namer, chosen);
    add_title(table, relation, request->argument, chosen);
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
