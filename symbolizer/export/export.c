#include "sprof/export.h"

#include <strings.h>
#include <unistd.h>

#include "analysis/names.h"
#include "analysis/summary.h"
#include "export/format.h"
#include "export/output.h"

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

static bool write_file(const struct sprof_export_format *format,
                       const struct sprof_profile *profile, const char *path,
                       struct sprof_error *error)
{
    struct sprof_export_file file;
    return sprof_export_file_start(&file, path, error) &&
           sprof_export_file_finish(&file, format->write(profile, file.stream, error), error);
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
    bool ok = sprof_profile_load(&profile, input, &format->needs, error) &&
              sprof_summarize(&summary, &profile, error) &&
              (options->path ? write_file(format, &profile, options->path, error)
                             : format->write(&profile, out, error));
    if (ok)
        sprof_summary_hand_over_notes(&summary, input);
    sprof_summary_clear(&summary);
    sprof_profile_clear(&profile);
    return ok;
}
