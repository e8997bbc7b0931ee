#include "view/view.h"

static void name_instruction(struct sprof_table *table, const struct sprof_cell *cell,
                             struct sprof_subject *subject)
{
    struct sprof_place place = sprof_profile_place(table->profile, cell->stack);
    *subject = sprof_line_subject(table->profile, &place.frames[0]);
    subject->address = place.address;
}

const struct sprof_view sprof_view_instruction = {
    .name = "instruction",
    .needs.only_leaves = true,
    .columns = SPROF_COLUMNS(&sprof_field_function, &sprof_field_module, &sprof_field_file,
                             &sprof_field_line, &sprof_text_module, &sprof_field_address,
                             &sprof_text_line, &sprof_text_function),
    .name_cell = name_instruction,
};
