#include "sprof/annotate.h"

#include "annotate/choose.h"
#include "annotate/page.h"
#include "annotate/regions.h"
#include "annotate/skid.h"
#include "history/outcomes.h"
#include "load/load.h"
#include "report/heading.h"
#include "report/text.h"
#include "view/history.h"

struct job {
    const struct sprof_annotate_options *options;
    struct sprof_terminal terminal;
    struct sprof_summary summary;
    struct sprof_table table;
    struct sprof_code code;
    struct sprof_history history;
    struct sprof_executions executions;
    struct sprof_map outcomes;
};

static void annotate_function(struct job *job, const struct sprof_row *function)
{
    struct sprof_listing listing = {.table = &job->table,
                                    .history = &job->history,
                                    .executions = &job->executions,
                                    .outcomes = &job->outcomes,
                                    .function = function};
    sprof_listing_collect(&listing, job->options->all);
    if (!job->table.failed) {
        sprof_measure_heat(&listing);
        sprof_mark_skid(&listing);
        sprof_choose_regions(&listing, job->options->all);
        sprof_print_listing(&listing, &job->terminal);
    }
    sprof_listing_clear(&listing);
}

static bool count_history(struct job *job, struct sprof_error *error)
{
    if (!sprof_history_build(&job->history, &job->code, error) ||
        !sprof_count_executions(&job->history, &job->executions, error))
        return false;
    job->table.failed |= !sprof_count_outcomes(&job->history, &job->outcomes);
    if (job->history.event != SPROF_NO_ID)
        sprof_note_history(&job->table, &job->history);
    if (sprof_map_count(&job->executions.blocks) > 0)
        sprof_note_scale(&job->table, &job->history, job->executions.scale);
    return sprof_table_check(&job->table, error);
}

static bool print_page(struct job *job, struct sprof_error *error)
{
    struct sprof_table *table = &job->table;
    for (size_t i = 0; i < table->notes.count; i++)
        table->failed |= !sprof_summary_add_note(&job->summary, table->notes.items[i]);
    table->failed |= !sprof_print_heading(&job->terminal, table->profile, &job->summary);
    for (size_t i = 0; !table->failed && i < table->rows.count; i++)
        annotate_function(job, table->rows.items[i]);
    const char *hint = sprof_source_hint(table);
    if (hint)
        table->failed |= !sprof_terminal_paragraph(&job->terminal, SPROF_INK_WARM, "! ", hint);
    table->failed |= job->code.failed;
    return sprof_table_check(table, error);
}

static bool annotate_profile(struct sprof_profile *profile,
                             const struct sprof_annotate_options *options, FILE *out,
                             struct sprof_error *error)
{
    struct job job = {
        .options = options,
        .terminal = {out, options->width ? options->width : SIZE_MAX, options->colour},
        .table = sprof_table_empty(profile),
        .code = sprof_code_empty(profile)};
    bool ok = sprof_summarize(&job.summary, profile, error) &&
              sprof_choose_functions(&job.table, options->function, error) &&
              count_history(&job, error) && print_page(&job, error);
    sprof_map_clear(&job.outcomes);
    sprof_map_clear(&job.executions.blocks);
    sprof_history_clear(&job.history);
    sprof_code_clear(&job.code);
    sprof_table_clear(&job.table);
    sprof_summary_clear(&job.summary);
    return ok;
}

bool sprof_annotate(const struct sprof_input *input, const struct sprof_annotate_options *options,
                    FILE *out, struct sprof_error *error)
{
    if (!options->function || !*options->function)
        return sprof_fail(error, "name a function to annotate");
    struct sprof_profile profile;
    bool ok = sprof_profile_load_unredacted(
                  &profile, input, &(struct sprof_profile_needs){.histories = true}, error) &&
              annotate_profile(&profile, options, out, error);
    sprof_profile_clear(&profile);
    return ok;
}
