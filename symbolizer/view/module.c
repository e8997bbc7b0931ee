#include "view/view.h"

static bool name_module(const struct sprof_call *call, struct sprof_subject *subject)
{
    subject->module = sprof_profile_module(call->profile, call->frame->function->module);
    return true;
}

const struct sprof_view sprof_view_module = {
    .name = "module",
    .columns = SPROF_COLUMNS(&sprof_field_module, &sprof_text_module, &sprof_field_path),
    .name_frame = name_module,
};
