/* The catalog's stacks. Most new stacks are one frame on top of the stack made just before, and are
 * found by their position alone. Only the others, the forks, are hashed. */
#ifndef SPROF_MODEL_STACK_TREE_H
#define SPROF_MODEL_STACK_TREE_H

#include "model/id_index.h"
#include "sprof/catalog.h"
#include "support/vec.h"

#define SPROF_STACKS_A_PAGE 2048

struct sprof_stack_node {
    struct sprof_stack stack;
    uint32_t depth : 24;
    uint32_t end : 8;
};

/* A zeroed one is empty. Nodes are kept in pages, so that they never move. */
struct sprof_stack_tree {
    uint32_t count;
    SPROF_VEC(struct sprof_stack_node *) pages;
    struct sprof_id_index forks;
};

static inline struct sprof_stack_node *sprof_stack_node(const struct sprof_stack_tree *tree,
                                                        uint32_t id)
{
    uint32_t index = id - SPROF_FIRST_STACK;
    return &tree->pages.items[index / SPROF_STACKS_A_PAGE][index % SPROF_STACKS_A_PAGE];
}

/* As sprof_catalog_add_stack. */
uint32_t sprof_stack_tree_add(struct sprof_stack_tree *tree, struct sprof_stack stack);
void sprof_stack_tree_clear(struct sprof_stack_tree *tree);

#endif
