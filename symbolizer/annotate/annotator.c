#include "annotate/annotator.h"

#include "annotate/page.h"
#include "annotate/regions.h"
#include "annotate/skid.h"
#include "field/causes.h"
#include "history/outcomes.h"
#include "view/history.h"

bool sprof_annotator_start(struct sprof_annotator *annotator, struct sprof_table *table,
                           struct sprof_error *error)
{
    *annotator = (struct sprof_annotator){.table = table,
                                          .code = sprof_code_empty(table->profile),
                                          .fields = sprof_fields_of(table->profile)};
    struct sprof_history *history = &annotator->history;
    if (!sprof_history_build(history, &annotator->code, error) ||
        !sprof_count_executions(history, &annotator->executions, error))
        return false;
    table->failed |= !sprof_sites_collect(&annotator->sites, table->profile);
    table->failed |= !sprof_count_outcomes(history, &annotator->outcomes);
    if (history->event != SPROF_NO_ID)
        sprof_note_history(table, history);
    if (sprof_map_count(&annotator->executions.blocks) > 0)
        sprof_note_scale(table, history, annotator->executions.scale);
    table->failed |= annotator->code.failed;
    return sprof_table_check(table, error);
}

void sprof_annotator_clear(struct sprof_annotator *annotator)
{
    sprof_sites_clear(&annotator->sites);
    sprof_map_clear(&annotator->outcomes);
    sprof_map_clear(&annotator->executions.blocks);
    sprof_history_clear(&annotator->history);
    sprof_fields_clear(&annotator->fields);
    sprof_code_clear(&annotator->code);
}

void sprof_annotator_print(struct sprof_annotator *annotator, const struct sprof_row *function,
                           bool all, const struct sprof_terminal *terminal)
{
    struct sprof_listing listing = {.table = annotator->table,
                                    .sites = &annotator->sites,
                                    .history = &annotator->history,
                                    .fields = &annotator->fields,
                                    .executions = &annotator->executions,
                                    .outcomes = &annotator->outcomes,
                                    .function = function};
    sprof_listing_collect(&listing, all);
    if (!annotator->table->failed) {
        sprof_measure_heat(&listing);
        sprof_mark_skid(&listing);
        sprof_choose_regions(&listing, all);
        sprof_print_listing(&listing, terminal);
    }
    sprof_listing_clear(&listing);
    annotator->table->failed |= annotator->code.failed || annotator->fields.names.failed;
}
