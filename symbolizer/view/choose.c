#include "view/choose.h"

#include <string.h>

#include "analysis/names.h"
#include "view/view.h"

enum {
    MAX_CANDIDATES_LISTED = 20
};

/* Only the functions with the closest match count. */
enum match {
    MATCH_NONE,
    MATCH_PART_IN_ANY_CASE,
    MATCH_PART,
    MATCH_CALLED,
    MATCH_WHOLE
};

static enum match match_of(const struct sprof_function *function, const char *typed,
                           const bool *called)
{
    if (strcmp(function->name, typed) == 0)
        return MATCH_WHOLE;
    if (called && called[function->id])
        return MATCH_CALLED;
    if (strstr(function->name, typed))
        return MATCH_PART;
    return strcasestr(function->name, typed) ? MATCH_PART_IN_ANY_CASE : MATCH_NONE;
}

static void keep_closest(struct sprof_table *table, const char *typed, const bool *called)
{
    enum match closest = MATCH_PART_IN_ANY_CASE;
    size_t kept = 0;
    for (size_t i = 0; i < table->rows.count; i++) {
        struct sprof_row *row = table->rows.items[i];
        enum match match = match_of(sprof_row_subject(row)->function, typed, called);
        if (match > closest) {
            closest = match;
            kept = 0;
        }
        if (match == closest)
            table->rows.items[kept++] = row;
    }
    table->rows.count = kept;
}

static bool have_one_name(const struct sprof_table *table)
{
    const char *first = sprof_row_subject(table->rows.items[0])->function->name;
    for (size_t i = 1; i < table->rows.count; i++)
        if (strcmp(sprof_row_subject(table->rows.items[i])->function->name, first) != 0)
            return false;
    return true;
}

static bool fail_with_candidates(struct sprof_table *table, const char *typed,
                                 struct sprof_error *error)
{
    const struct sprof_profile *profile = table->profile;
    const struct sprof_input *input = profile->input;
    struct sprof_cost all = profile->events.items[profile->lead_event].kept;
    size_t listed = SPROF_MIN(table->rows.count, MAX_CANDIDATES_LISTED);
    for (size_t i = 0; input->take_note && i < listed; i++) {
        const struct sprof_row *row = table->rows.items[i];
        const struct sprof_subject *subject = sprof_row_subject(row);
        struct sprof_cost self = sprof_row_lead_cost(table, row, SPROF_ORDER_SELF);
        struct sprof_cost total = sprof_row_lead_cost(table, row, SPROF_ORDER_TOTAL);
        const char *note = sprof_table_printf(
            table, "self %5.1f%%, total %5.1f%%  %s  (%s)", 100 * sprof_cost_share(self, all),
            100 * sprof_cost_share(total, all), subject->function->name,
            sprof_module_name(subject->module));
        if (!note)
            return sprof_out_of_memory(error);
        input->take_note(input->note_context, note);
    }
    return sprof_fail(error, "\"%s\" matches %zu functions%s: give more of the name", typed,
                      table->rows.count,
                      listed < table->rows.count ? ", of which the hottest are listed" : "");
}

bool sprof_choose_functions(struct sprof_table *table, const char *typed, struct sprof_error *error)
{
    if (!sprof_view_fill(table, &(struct sprof_view_request){.view = &sprof_view_function}, error))
        return false;
    sprof_table_sort(table, SPROF_ORDER_SELF, SIZE_MAX);
    /* When this finds nothing, its error has the nearest names. */
    bool *called = sprof_find_functions(table->profile, typed, error);
    keep_closest(table, typed, called);
    free(called);
    return sprof_table_check(table, error) && table->rows.count > 0 &&
           (have_one_name(table) || fail_with_candidates(table, typed, error));
}
