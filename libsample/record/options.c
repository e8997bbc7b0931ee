#include "event/plan.h"
#include "sprof/recorder.h"
#include "step/stepper.h"

bool sprof_record_options_check(const struct sprof_record_options *options,
                                struct sprof_error *error)
{
    if (options->size != sizeof(*options))
        return sprof_fail(error, "the options are of another version of libsample");
    if (options->command && (options->id_count > 0 || options->ids_are_threads))
        return sprof_fail(error, "give either a command or ids to attach to, not both");
    if (options->command ? !options->command[0] : options->id_count == 0)
        return sprof_fail(error, "nothing to record: give a command, or -p PID");
    if (!options->output || options->output[0] == '\0')
        return sprof_fail(error, "the output file's name is empty");
    if (options->period != 0 && options->frequency != 0)
        return sprof_fail(error, "give either a period (-c) or a frequency (-F), not both");
    if (options->stack_copy_size > SPROF_MAX_STACK_COPY)
        return sprof_fail(error, "the kernel copies at most %d bytes of stack",
                          SPROF_MAX_STACK_COPY);
    if (!sprof_stepper_check(options, error))
        return false;
    struct sprof_plan plan = {0};
    bool parsed = sprof_plan_parse(&plan, &sprof_this_system, options, error);
    sprof_plan_clear(&plan);
    return parsed;
}
