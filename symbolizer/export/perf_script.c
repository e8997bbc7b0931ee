#include "export/perf_script.h"

#include "export/format.h"

static bool write_either_form(const struct sprof_history *history, FILE *out,
                              struct sprof_error *error)
{
    struct sprof_profile *profile = history->code->profile;
    bool named_other_event = profile->input->event && history->event != profile->lead_event;
    if (history->event == SPROF_NO_ID || named_other_event)
        return sprof_write_script_stacks(profile, out, error);
    return sprof_write_script_branches(history, out, error);
}

const struct sprof_export_format sprof_export_perf_script = {
    .name = "perf-script",
    .needs = {.histories = true, .replay = true},
    .write_history = write_either_form};
