#include "view/view.h"

/* Code without line information is one row for each function. */
static bool name_line(const struct sprof_call *call, struct sprof_subject *subject)
{
    *subject = sprof_line_subject(call->profile, call->frame);
    return true;
}

const struct sprof_view sprof_view_line = {
    .name = "line",
    .columns = SPROF_COLUMNS(&sprof_field_function, &sprof_field_module, &sprof_field_file,
                             &sprof_field_line, &sprof_text_line, &sprof_text_function,
                             &sprof_field_source),
    .name_frame = name_line,
};
