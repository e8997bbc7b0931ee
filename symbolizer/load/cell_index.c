#include "load/cell_index.h"

#include <string.h>

/* NULL when memory runs out. */
static uint32_t *number_of(struct sprof_cell_index *index, const struct sprof_profile *profile,
                           const struct sprof_cell *cell)
{
    if (cell->stack >= index->first_cells.count &&
        !sprof_vec_resize(&index->first_cells, (size_t)cell->stack + 1))
        return NULL;
    uint32_t *first = &index->first_cells.items[cell->stack];
    if (*first == 0 || memcmp(&profile->cells.items[*first - 1].cell, cell, sizeof(*cell)) == 0)
        return first;
    index->other_cells.value_size = sizeof(uint32_t);
    return sprof_map_put(&index->other_cells, cell, sizeof(*cell), NULL);
}

bool sprof_add_to_cell(struct sprof_cell_index *index, struct sprof_profile *profile,
                       const struct sprof_cell_cost *added)
{
    uint32_t *number = number_of(index, profile, &added->cell);
    if (!number)
        return false;
    if (*number != 0) {
        sprof_costs_add(&profile->cells.items[*number - 1].cost, &added->cost, 1);
        return true;
    }
    if (profile->cells.count == UINT32_MAX || !sprof_vec_push(&profile->cells, *added))
        return false;
    *number = (uint32_t)profile->cells.count;
    return true;
}

void sprof_cell_index_clear(struct sprof_cell_index *index)
{
    sprof_vec_free(&index->first_cells);
    sprof_map_clear(&index->other_cells);
}
