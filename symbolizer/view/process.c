#include "view/view.h"

static void name_process(struct sprof_table *table, const struct sprof_cell *cell,
                         struct sprof_subject *subject)
{
    const struct sprof_thread *thread = sprof_catalog_thread(table->profile->catalog, cell->thread);
    subject->pid = thread->pid;
    subject->process = sprof_table_intern(table, thread->process_name);
}

const struct sprof_view sprof_view_process = {
    .name = "process",
    .needs = {.threads = true, .only_leaves = true},
    .columns = SPROF_COLUMNS(&sprof_field_pid, &sprof_field_process),
    .name_cell = name_process,
};
