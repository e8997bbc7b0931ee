#include "view/view.h"

static void name_cpu(struct sprof_table *table, const struct sprof_cell *cell,
                     struct sprof_subject *subject)
{
    (void)table;
    subject->cpu = cell->cpu == SPROF_CELL_UNKNOWN_CPU ? SPROF_UNKNOWN_CPU : cell->cpu;
}

const struct sprof_view sprof_view_cpu = {
    .name = "cpu",
    .needs = {.cpus = true, .only_leaves = true},
    .columns = SPROF_COLUMNS(&sprof_field_cpu),
    .name_cell = name_cpu,
};
