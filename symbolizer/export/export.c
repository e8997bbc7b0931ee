#include "sprof/export.h"

#include <string.h>
#include <strings.h>

#include "analysis/names.h"
#include "export/format.h"
#include "export/output.h"
#include "load/load.h"
#include "summary/summary.h"

static const struct sprof_export_format *const formats[] = {
    &sprof_export_folded,      &sprof_export_pprof, &sprof_export_callgrind,
    &sprof_export_perf_script, &sprof_export_bolt,  &sprof_export_html,
};

static bool has_extension(const char *path, const char *extensions)
{
    if (!path)
        return false;
    size_t length = strlen(path);
    for (const char *at = extensions; at && *at;) {
        size_t size = strcspn(at, " ");
        if (length >= size && strncasecmp(path + length - size, at, size) == 0)
            return true;
        at += size + (at[size] == ' ');
    }
    return false;
}

static const struct sprof_export_format *choose_format(const struct sprof_export_options *options,
                                                       struct sprof_error *error)
{
    const char *name = options->format;
    struct sprof_name_list known = {0};
    for (size_t i = 0; i < SPROF_COUNT_OF(formats); i++) {
        if (name ? strcasecmp(name, formats[i]->name) == 0
                 : has_extension(options->path, formats[i]->extensions))
            return formats[i];
        sprof_name_list_add(&known, formats[i]->name);
    }
    if (name)
        sprof_error_set(error, "there is no --format \"%s\": choose from %s", name, known.text);
    else
        sprof_error_set(error,
                        "--format is needed, or a name such as -o profile.html: choose from %s",
                        known.text);
    return NULL;
}

static const struct sprof_export_format *plan(const struct sprof_export_options *options,
                                              enum sprof_stack_root *root,
                                              struct sprof_error *error)
{
    static const char *const roots[] = {[SPROF_ROOT_NONE] = "none",
                                        [SPROF_ROOT_COMMAND] = "command",
                                        [SPROF_ROOT_PROCESS] = "process",
                                        [SPROF_ROOT_THREAD] = "thread",
                                        NULL};
    unsigned index = SPROF_ROOT_NONE;
    if (!sprof_choose_word("--root", options->root, roots, &index, error))
        return NULL;
    *root = (enum sprof_stack_root)index;
    const struct sprof_export_format *format = choose_format(options, error);
    if (!format || format->has_roots || *root == SPROF_ROOT_NONE)
        return format;
    sprof_error_set(error, "--root is for folded stacks, not for --format %s", format->name);
    return NULL;
}

bool sprof_export_check(const struct sprof_export_options *options, struct sprof_error *error)
{
    enum sprof_stack_root root;
    return plan(options, &root, error) != NULL;
}

static bool write_stream(const struct sprof_export_format *format,
                         const struct sprof_export_job *job, struct sprof_error *error)
{
    sprof_tell_progress(job->profile->input, "writing");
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
    enum sprof_stack_root root;
    const struct sprof_export_format *format = plan(options, &root, error);
    if (!format)
        return false;
    if (format->is_binary && !options->path && options->out_is_terminal)
        return sprof_fail(error, "%s is binary: give -o FILE, or redirect the output",
                          format->name);
    struct sprof_profile profile;
    struct sprof_summary summary = {0};
    struct sprof_export_job job = {&profile, &summary, options, out, root};
    struct sprof_profile_needs needs = format->needs;
    needs.histories &= !options->leaves_out_history;
    needs.threads |= root != SPROF_ROOT_NONE;
    bool ok = sprof_profile_load(&profile, input, &needs, error) &&
              sprof_summarize(&summary, &profile, error) &&
              (options->path ? write_file(format, job, error) : write_stream(format, &job, error));
    if (ok)
        sprof_summary_hand_over_notes(&summary, input);
    sprof_summary_clear(&summary);
    sprof_profile_clear(&profile);
    return ok;
}
