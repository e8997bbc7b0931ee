#include "view/view.h"

static bool name_file(const struct sprof_call *call, struct sprof_subject *subject)
{
    subject->module = sprof_profile_module(call->profile, call->frame->function->module);
    subject->file = call->frame->file;
    return true;
}

const struct sprof_view sprof_view_file = {
    .name = "file",
    .columns =
        SPROF_COLUMNS(&sprof_field_file, &sprof_field_module, &sprof_text_module, &sprof_text_file),
    .name_frame = name_file,
};
