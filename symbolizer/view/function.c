#include "view/view.h"

const struct sprof_column *const sprof_function_columns[] = {&sprof_field_function,
                                                             &sprof_field_module,
                                                             &sprof_field_declared_file,
                                                             &sprof_field_declared_line,
                                                             &sprof_text_module,
                                                             &sprof_text_function,
                                                             NULL};

static bool name_function(const struct sprof_call *call, struct sprof_subject *subject)
{
    *subject = sprof_function_subject(call->profile, call->frame);
    return true;
}

const struct sprof_view sprof_view_function = {
    .name = "function",
    .columns = sprof_function_columns,
    .name_frame = name_function,
};
