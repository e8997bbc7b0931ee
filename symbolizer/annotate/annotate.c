#include "sprof/annotate.h"

#include "annotate/annotator.h"
#include "load/load.h"
#include "report/heading.h"
#include "report/text.h"
#include "view/choose.h"

struct job {
    const struct sprof_annotate_options *options;
    struct sprof_terminal terminal;
    struct sprof_summary summary;
    struct sprof_table table;
    struct sprof_annotator annotator;
};

static bool print_page(struct job *job, struct sprof_error *error)
{
    struct sprof_table *table = &job->table;
    for (size_t i = 0; i < table->notes.count; i++)
        table->failed |= !sprof_summary_add_note(&job->summary, table->notes.items[i]);
    table->failed |= !sprof_print_heading(&job->terminal, table->profile, &job->summary);
    for (size_t i = 0; !table->failed && i < table->rows.count; i++)
        sprof_annotator_print(&job->annotator, table->rows.items[i], job->options->all,
                              &job->terminal);
    const char *hint = sprof_source_hint(table);
    if (hint)
        table->failed |= !sprof_terminal_paragraph(&job->terminal, SPROF_INK_WARM, "! ", hint);
    return sprof_table_check(table, error);
}

static bool annotate_profile(struct sprof_profile *profile,
                             const struct sprof_annotate_options *options, FILE *out,
                             struct sprof_error *error)
{
    struct job job = {
        .options = options,
        .terminal = {out, options->width ? options->width : SIZE_MAX, options->colour},
        .table = sprof_table_empty(profile)};
    bool ok = sprof_summarize(&job.summary, profile, error) &&
              sprof_choose_functions(&job.table, options->function, error) &&
              sprof_annotator_start(&job.annotator, &job.table, error) && print_page(&job, error);
    sprof_annotator_clear(&job.annotator);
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
