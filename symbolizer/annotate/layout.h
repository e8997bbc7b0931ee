/* Draws a struct: its fields with their costs, its holes and its cache lines. */
#ifndef SPROF_ANNOTATE_LAYOUT_H
#define SPROF_ANNOTATE_LAYOUT_H

#include "field/causes.h"
#include "table/table.h"
#include "table/terminal.h"

/* The sampled types that a name means, costliest first. */
struct sprof_chosen_types {
    SPROF_VEC(struct sprof_chosen_type) all;
};

struct sprof_chosen_type {
    struct sprof_type_layout *layout;
    uint32_t module; /* one that has it */
    uint64_t lead_count;
};

/* The caller frees `all` whatever the result. */
bool sprof_choose_types(struct sprof_chosen_types *chosen, const struct sprof_causes *causes,
                        const char *name, struct sprof_error *error);

/* Running out of memory sets the table's `failed`. */
void sprof_print_layout(struct sprof_table *table, struct sprof_causes *causes,
                        const struct sprof_chosen_type *type,
                        const struct sprof_terminal *terminal);

#endif
