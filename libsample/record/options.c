#include <string.h>
#include <sys/stat.h>

#include "event/plan.h"
#include "sprof/recorder.h"
#include "step/stepper.h"
#include "support/clock.h"
#include "target/target.h"
#include "wall/wall.h"

static bool names_regular_file(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && *basename(path) != '\0' &&
           (stat(path, &status) != 0 || S_ISREG(status.st_mode));
}

static bool check_files(const struct sprof_record_options *options, struct sprof_error *error)
{
    if (options->listener && (options->rotate_ns != 0 || options->take_file))
        return sprof_fail(error, "a recorder with a listener has no files to rotate or hand over");
    if (!options->listener && (!options->output || options->output[0] == '\0'))
        return sprof_fail(error, "the output file's name is empty");
    if ((options->rotate_ns != 0 || options->take_file) && !names_regular_file(options->output))
        return sprof_fail(
            error, "with --rotate or --push, -o must name a file, not a folder, device or pipe");
    if (options->rotate_ns == 0)
        return (options->keep_count == 0 && options->keep_bytes == 0) ||
               sprof_fail(error, "--keep and --keep-size need --rotate");
    if (options->rotate_ns < SPROF_MIN_ROTATE_MS * SPROF_NS_PER_MS)
        return sprof_fail(error, "--rotate must be at least %dms", SPROF_MIN_ROTATE_MS);
    return options->branches != SPROF_BRANCHES_STEP ||
           sprof_fail(error, "--branches step slows its target too much to leave on with --rotate");
}

static bool check_labels(const struct sprof_record_options *options, struct sprof_error *error)
{
    if (options->label_count > SPROF_MAX_LABELS)
        return sprof_fail(error, "give at most %d labels", SPROF_MAX_LABELS);
    for (size_t i = 0; i < options->label_count; i++) {
        const char *label = options->labels[i];
        if (*label == '=' || !strchr(label, '='))
            return sprof_fail(error, "--label needs NAME=VALUE, not \"%s\"", label);
    }
    return true;
}

bool sprof_record_options_check(const struct sprof_record_options *options,
                                struct sprof_error *error)
{
    if (!sprof_target_check(options, error))
        return false;
    if (options->period != 0 && options->frequency != 0)
        return sprof_fail(error, "give either a period (-c) or a frequency (-F), not both");
    if (options->stack_copy_size > SPROF_MAX_STACK_COPY)
        return sprof_fail(error, "the kernel copies at most %d bytes of stack",
                          SPROF_MAX_STACK_COPY);
    if (!check_files(options, error) || !check_labels(options, error) ||
        !sprof_stepper_check(options, error) || !sprof_wall_check(options, error))
        return false;
    struct sprof_plan plan = {0};
    bool parsed = sprof_plan_parse(&plan, &sprof_this_system, options, error);
    sprof_plan_clear(&plan);
    return parsed;
}
