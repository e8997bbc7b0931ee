/* Finds a profile's cells while they are filled. Most stacks have one, which takes no hashing. */
#ifndef SPROF_LOAD_CELL_INDEX_H
#define SPROF_LOAD_CELL_INDEX_H

#include "analysis/profile.h"

/* A zeroed one is empty. Cells are numbered from 1. */
struct sprof_cell_index {
    SPROF_VEC(uint32_t) first_cells; /* by stack */
    struct sprof_map other_cells;
};

/* False when memory runs out. */
bool sprof_add_to_cell(struct sprof_cell_index *index, struct sprof_profile *profile,
                       const struct sprof_cell_cost *added);
void sprof_cell_index_clear(struct sprof_cell_index *index);

#endif
