#include "sprof/annotate.h"

#include "annotate/annotator.h"
#include "annotate/layout.h"
#include "load/load.h"
#include "report/heading.h"
#include "report/text.h"
#include "view/choose.h"
#include "view/field.h"

struct job {
    const struct sprof_annotate_options *options;
    struct sprof_terminal terminal;
    struct sprof_summary summary;
    struct sprof_table table;
    struct sprof_annotator annotator;
};

static struct job job_for(struct sprof_profile *profile,
                          const struct sprof_annotate_options *options, FILE *out)
{
    return (struct job){
        .options = options,
        .terminal = {out, options->width ? options->width : SIZE_MAX, options->colour},
        .table = sprof_table_empty(profile)};
}

static void print_heading(struct job *job)
{
    struct sprof_table *table = &job->table;
    for (size_t i = 0; i < table->notes.count; i++)
        table->failed |= !sprof_summary_add_note(&job->summary, table->notes.items[i]);
    table->failed |= !sprof_print_heading(&job->terminal, table->profile, &job->summary);
}

static bool print_page(struct job *job, struct sprof_error *error)
{
    struct sprof_table *table = &job->table;
    print_heading(job);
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
    struct job job = job_for(profile, options, out);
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

static bool draw_types(struct job *job, const char *name, struct sprof_error *error)
{
    struct sprof_table *table = &job->table;
    struct sprof_causes causes;
    struct sprof_chosen_types chosen = {0};
    bool ok = (sprof_find_causes(&causes, table->profile) || sprof_out_of_memory(error)) &&
              sprof_choose_types(&chosen, &causes, name, error);
    if (ok) {
        sprof_note_causes(table, &causes);
        print_heading(job);
        for (size_t i = 0; !table->failed && i < chosen.all.count; i++)
            sprof_print_layout(table, &causes, &chosen.all.items[i], &job->terminal);
    }
    sprof_vec_free(&chosen.all);
    sprof_causes_clear(&causes);
    return ok && sprof_table_check(table, error);
}

bool sprof_annotate_type(const struct sprof_input *input, const char *type,
                         const struct sprof_annotate_options *options, FILE *out,
                         struct sprof_error *error)
{
    struct sprof_profile profile;
    bool ok = sprof_profile_load_unredacted(&profile, input, &sprof_view_type.needs, error);
    if (ok) {
        struct job job = job_for(&profile, options, out);
        ok = sprof_summarize(&job.summary, &profile, error) && draw_types(&job, type, error);
        sprof_table_clear(&job.table);
        sprof_summary_clear(&job.summary);
    }
    sprof_profile_clear(&profile);
    return ok;
}
