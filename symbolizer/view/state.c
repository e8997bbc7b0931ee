/* The wall clock's time by state, and by state and place. Work, and the waits in the middle of it,
 * come before the waits that may be for work. */
#include <inttypes.h>
#include <string.h>

#include "analysis/states.h"
#include "resolve/variables.h"
#include "support/clock.h"
#include "view/view.h"

enum {
    /* No lock is larger, so a larger variable may hold several. */
    LARGEST_LOCK = 64
};

struct known_lock {
    bool is_sought;
    const char *name;
};

struct namer {
    struct sprof_ownership ownership;
    struct sprof_variables variables;
    SPROF_VEC(struct known_lock) locks; /* by set of attributes */
};

static struct sprof_value get_state(struct sprof_table *table, const struct sprof_row *row,
                                    size_t argument)
{
    (void)table, (void)argument;
    return sprof_text_value(
        sprof_state_name((enum sprof_thread_state)sprof_row_subject(row)->attribute));
}

static struct sprof_value get_kind(struct sprof_table *table, const struct sprof_row *row,
                                   size_t argument)
{
    (void)table, (void)argument;
    if (sprof_row_subject(row)->attribute == SPROF_STATE_RUNNING)
        return sprof_text_value("working");
    return sprof_text_value(row->rank > 0 ? "held up" : "waiting");
}

static struct sprof_value get_seconds(struct sprof_table *table, const struct sprof_row *row,
                                      size_t event)
{
    return sprof_text_value(
        sprof_table_printf(table, "%.2f s", (double)row->costs[event].count / SPROF_NS_PER_S));
}

static struct sprof_value get_lock(struct sprof_table *table, const struct sprof_row *row,
                                   size_t argument)
{
    (void)table, (void)argument;
    return sprof_text_value(sprof_row_subject(row)->data);
}

static struct sprof_value get_caller(struct sprof_table *table, const struct sprof_row *row,
                                     size_t is_short)
{
    (void)table;
    const struct sprof_function *caller = sprof_row_subject(row)->detail;
    if (!caller)
        return sprof_text_value(NULL);
    return sprof_text_value(is_short ? caller->short_name : caller->name);
}

static const struct sprof_column
    kind = {.field = {"kind"}, .heading = "Kind", .flags = SPROF_COLUMN_FAINT, .get = get_kind},
    state = {.field = {"state"}, .heading = "State", .flags = SPROF_COLUMN_WHOLE, .get = get_state},
    lock = {.field = {"lock"}, .heading = "Lock", .flags = SPROF_COLUMN_OPTIONAL, .get = get_lock},
    caller_field = {.field = {"caller"}, .get = get_caller},
    caller_text = {.heading = "Called from",
                   .flags = SPROF_COLUMN_OPTIONAL,
                   .argument = true,
                   .get = get_caller};

static void add_columns(struct sprof_table *table, const struct sprof_column *const *columns)
{
    size_t event = sprof_wall_event(table->profile);
    const struct sprof_column share = {.heading = "Share",
                                       .flags = SPROF_COLUMN_RIGHT | SPROF_COLUMN_HEAT,
                                       .argument = event,
                                       .get = sprof_row_percent};
    const struct sprof_column time = {
        .heading = "Time", .flags = SPROF_COLUMN_RIGHT, .argument = event, .get = get_seconds};
    sprof_table_add_columns(table, SPROF_COLUMNS(&share, &time, &kind, &state));
    sprof_table_add_columns(table, columns);
    sprof_table_add_cost_fields(table);
}

static bool is_of_system(const struct sprof_profile *profile, const struct sprof_function *function)
{
    static const char *const libraries[] = {"libc.so", "libc-2.",   "libpthread",
                                            "ld-",     "libstdc++", "libc++"};
    const struct sprof_module *module = sprof_catalog_module(profile->catalog, function->module);
    for (size_t i = 0; i < SPROF_COUNT_OF(libraries); i++)
        if (strncmp(sprof_module_name(module), libraries[i], strlen(libraries[i])) == 0)
            return true;
    return module->kind == SPROF_MODULE_KERNEL || module->kind == SPROF_MODULE_VDSO;
}

/* The innermost frame of the user's own; or else the innermost named one outside the kernel and the
 * C library; or else the innermost. The cursor is left just after it. */
static const struct sprof_frame *telling_frame(struct namer *namer, struct sprof_frame_cursor *at)
{
    const struct sprof_frame *best = NULL;
    int best_score = -1;
    struct sprof_frame_cursor cursor = *at;
    for (const struct sprof_frame *frame;
         (frame = sprof_next_frame(&cursor)) != NULL && cursor.stack >= SPROF_FIRST_STACK;) {
        bool is_own = sprof_is_own(&namer->ownership, frame);
        int score = is_of_system(at->profile, frame->function) ? 0 : 1 + frame->function->is_named;
        if (!is_own && score <= best_score)
            continue;
        best = frame;
        best_score = score;
        *at = cursor;
        if (is_own)
            break;
    }
    return best;
}

static const char *name_lock(struct sprof_table *table, struct namer *namer, uint32_t attributes)
{
    const struct sprof_variable *variable =
        sprof_find_variable(&namer->variables, attributes, NULL);
    if (!variable)
        return NULL;
    struct sprof_name whole;
    sprof_name_variable(&whole, variable);
    const uint64_t *values = sprof_catalog_attributes(table->profile->catalog, attributes)->values;
    uint64_t offset = values[SPROF_ATTRIBUTE_DATA_ADDRESS] - variable->start;
    const char *name = variable->size <= LARGEST_LOCK || offset == 0
                           ? whole.text
                           : sprof_table_printf(table, "%s+0x%" PRIx64, whole.text, offset);
    return name ? sprof_table_intern(table, name) : NULL;
}

static void add_place(struct sprof_table *table, struct namer *namer, const struct sprof_cell *cell,
                      struct sprof_subject *subject)
{
    const struct sprof_profile *profile = table->profile;
    struct sprof_frame_cursor cursor = sprof_frames_of(profile, cell->stack);
    *subject = sprof_function_subject(profile, telling_frame(namer, &cursor));
    const struct sprof_frame *caller = sprof_next_frame(&cursor);
    if (caller && cursor.stack >= SPROF_FIRST_STACK &&
        sprof_state_of(profile->catalog, cell->attributes) > SPROF_STATE_RUNNABLE)
        subject->detail = (void *)sprof_profile_function(profile, caller);
    struct known_lock *known = &namer->locks.items[cell->attributes];
    if (!known->is_sought)
        *known = (struct known_lock){true, name_lock(table, namer, cell->attributes)};
    subject->data = known->name;
}

/* `namer` is NULL for states alone. */
static void charge(struct sprof_table *table, struct namer *namer)
{
    const struct sprof_profile *profile = table->profile;
    table->has_two_kinds = true;
    for (size_t i = 0; !table->failed && i < profile->cells.count; i++) {
        const struct sprof_cell_cost *cost = &profile->cells.items[i];
        struct sprof_subject subject = {0};
        enum sprof_thread_state cell_state =
            sprof_state_of(profile->catalog, cost->cell.attributes);
        /* The lack of a CPU is one cause, wherever it finds a thread. */
        if (namer && cell_state != SPROF_STATE_RUNNABLE)
            add_place(table, namer, &cost->cell, &subject);
        subject.attribute = cell_state;
        struct sprof_row *row = sprof_table_row(table, &subject);
        if (!row)
            return;
        row->rank = sprof_state_is_work(cell_state);
        sprof_charge_cell(table, row, cost);
    }
}

static bool fill_states(struct sprof_table *table, const struct sprof_view_request *request,
                        struct sprof_error *error)
{
    (void)request;
    add_columns(table, (const struct sprof_column *const[]){NULL});
    charge(table, NULL);
    return sprof_table_check(table, error);
}

static bool fill_waits(struct sprof_table *table, const struct sprof_view_request *request,
                       struct sprof_error *error)
{
    (void)request;
    const struct sprof_profile *profile = table->profile;
    struct namer namer = {
        .ownership =
            sprof_ownership_of(profile->catalog, profile->resolver, profile->input->own_dirs),
        .variables = {.catalog = profile->catalog, .resolver = profile->resolver}};
    add_columns(table, SPROF_COLUMNS(&lock, &sprof_field_function, &sprof_field_module,
                                     &caller_field, &sprof_text_function, &caller_text));
    table->failed |= !sprof_vec_resize(&namer.locks,
                                       sprof_catalog_count(profile->catalog, SPROF_ATTRIBUTE_SETS));
    charge(table, &namer);
    table->failed |= namer.ownership.failed || namer.variables.failed;
    sprof_variables_clear(&namer.variables);
    sprof_ownership_clear(&namer.ownership);
    sprof_vec_free(&namer.locks);
    return sprof_table_check(table, error);
}

const struct sprof_view sprof_view_state = {
    .name = "state",
    .needs = {.only_leaves = true, .wall_clock = true},
    .fill = fill_states,
};

const struct sprof_view sprof_view_wait = {
    .name = "wait",
    .needs = {.wall_clock = true},
    .fill = fill_waits,
};
