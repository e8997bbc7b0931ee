/* All processes of one name, as a build's thousand runs of a compiler. */
#include "view/view.h"

static void name_command(struct sprof_table *table, const struct sprof_cell *cell,
                         struct sprof_subject *subject)
{
    const struct sprof_thread *thread = sprof_catalog_thread(table->profile->catalog, cell->thread);
    subject->process = sprof_table_intern(table, thread->process_name);
}

static struct sprof_value get_processes(struct sprof_table *table, const struct sprof_row *row,
                                        size_t argument)
{
    (void)table;
    (void)argument;
    return sprof_integer_value(row->members > 0, row->members);
}

static void count_processes(struct sprof_table *table)
{
    const struct sprof_profile *profile = table->profile;
    struct sprof_map seen = {0};
    for (size_t i = 0; !table->failed && i < profile->cells.count; i++) {
        const struct sprof_cell *cell = &profile->cells.items[i].cell;
        struct sprof_subject subject = {0};
        name_command(table, cell, &subject);
        struct sprof_row *row = sprof_table_row(table, &subject);
        subject.pid = sprof_catalog_thread(profile->catalog, cell->thread)->pid;
        bool added = false;
        table->failed |= !sprof_map_put(&seen, &subject, sizeof(subject), &added);
        if (row && added && subject.pid >= 0)
            row->members++;
    }
    sprof_map_clear(&seen);
}

static bool fill_commands(struct sprof_table *table, const struct sprof_view_request *request,
                          struct sprof_error *error)
{
    sprof_charge_cells(table, name_command);
    /* An overview's cells do not tell processes apart. */
    if (!request->is_overview)
        count_processes(table);
    return sprof_table_check(table, error);
}

static const struct sprof_column processes = {.field = {"processes"},
                                              .heading = "Processes",
                                              .flags = SPROF_COLUMN_RIGHT | SPROF_COLUMN_OPTIONAL,
                                              .get = get_processes};

const struct sprof_view sprof_view_command = {
    .name = "command",
    .needs = {.threads = true, .only_leaves = true},
    .columns = SPROF_COLUMNS(&sprof_field_command, &processes, &sprof_text_command),
    .has_no_totals = true,
    .fill = fill_commands,
};
