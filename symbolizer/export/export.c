#include "sprof/export.h"

#include <strings.h>
#include <unistd.h>

#include "analysis/names.h"
#include "export/format.h"
#include "export/output.h"
#include "load/load.h"
#include "summary/summary.h"

static const struct sprof_export_format *const formats[] = {
    &sprof_export_folded,      &sprof_export_pprof, &sprof_export_callgrind,
    &sprof_export_perf_script, &sprof_export_bolt,  &sprof_export_html,
};

static const struct sprof_export_format *format_named(const char *name, struct sprof_error *error)
{
    struct sprof_name_list known = {0};
    for (size_t i = 0; i < SPROF_COUNT_OF(formats); i++) {
        if (name && strcasecmp(name, formats[i]->name) == 0)
            return formats[i];
        sprof_name_list_add(&known, formats[i]->name);
    }
    if (name)
        sprof_error_set(error, "there is no --format \"%s\": choose from %s", name, known.text);
    else
        sprof_error_set(error, "--format is needed: choose from %s", known.text);
    return NULL;
}

bool sprof_export_check(const struct sprof_export_options *options, struct sprof_error *error)
{
    return format_named(options->format, error) != NULL;
}

static bool write_stream(const struct sprof_export_format *format,
                         const struct sprof_export_job *job, struct sprof_error *error)
{
    if (format->write)
        return format->write(job, error);
    struct sprof_code code = sprof_code_empty(job->profile);
    struct sprof_history history;
    bool ok = sprof_history_build(&history, &code, error) &&
              format->write_history(&history, job->out, error) &&
              (!code.failed || sprof_out_of_memory(error));
    sprof_history_clear(&history);
    sprof_code_clear(&code);
    return ok;
}

static bool write_file(const struct sprof_export_format *format, struct sprof_export_job job,
                       struct sprof_error *error)
{
    struct sprof_export_file file;
    if (!sprof_export_file_start(&file, job.options->path, error))
        return false;
    job.out = file.stream;
    return sprof_export_file_finish(&file, write_stream(format, &job, error), error);
}

bool sprof_export(const struct sprof_input *input, const struct sprof_export_options *options,
                  FILE *out, struct sprof_error *error)
{
    const struct sprof_export_format *format = format_named(options->format, error);
    if (!format)
        return false;
    if (format->is_binary && !options->path && isatty(fileno(out)))
        return sprof_fail(error, "%s is binary: give -o FILE, or redirect the output",
                          format->name);
    struct sprof_profile profile;
    struct sprof_summary summary = {0};
    struct sprof_export_job job = {&profile, &summary, options, out};
    bool ok = sprof_profile_load(&profile, input, &format->needs, error) &&
              sprof_summarize(&summary, &profile, error) &&
              (options->path ? write_file(format, job, error) : write_stream(format, &job, error));
    if (ok)
        sprof_summary_hand_over_notes(&summary, input);
    sprof_summary_clear(&summary);
    sprof_profile_clear(&profile);
    return ok;
}
