#include "view/view.h"

static void name_thread(struct sprof_table *table, const struct sprof_cell *cell,
                        struct sprof_subject *subject)
{
    const struct sprof_thread *thread = sprof_catalog_thread(table->profile->catalog, cell->thread);
    subject->pid = thread->pid;
    subject->tid = thread->tid;
    subject->thread = sprof_table_intern(table, thread->name);
}

const struct sprof_view sprof_view_thread = {
    .name = "thread",
    .needs = {.threads = true, .only_leaves = true},
    .columns = SPROF_COLUMNS(&sprof_field_pid, &sprof_field_tid, &sprof_field_thread),
    .name_cell = name_thread,
};
