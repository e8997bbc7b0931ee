#include "model/stack_tree.h"

static bool make_room(struct sprof_stack_tree *tree)
{
    if (tree->count < tree->pages.count * SPROF_STACKS_A_PAGE)
        return true;
    struct sprof_stack_node *page = malloc(SPROF_STACKS_A_PAGE * sizeof(*page));
    if (page && tree->count < INT32_MAX && sprof_vec_push(&tree->pages, page))
        return true;
    free(page);
    return false;
}

static uint32_t append(struct sprof_stack_tree *tree, struct sprof_stack stack)
{
    uint32_t id = SPROF_FIRST_STACK + tree->count++;
    struct sprof_stack_node *node = sprof_stack_node(tree, id);
    if (stack.caller < SPROF_FIRST_STACK)
        *node = (struct sprof_stack_node){.end = (uint8_t)stack.caller};
    else
        *node = *sprof_stack_node(tree, stack.caller);
    node->stack = stack;
    node->depth++;
    return id;
}

uint32_t sprof_stack_tree_add(struct sprof_stack_tree *tree, struct sprof_stack stack)
{
    if (stack.caller == SPROF_NO_ID || stack.location == SPROF_NO_ID || !make_room(tree))
        return SPROF_NO_ID;
    uint32_t next = stack.caller + 1;
    if (next == SPROF_FIRST_STACK + tree->count)
        return append(tree, stack);
    if (next >= SPROF_FIRST_STACK) {
        const struct sprof_stack *neighbour = &sprof_stack_node(tree, next)->stack;
        if (neighbour->caller == stack.caller && neighbour->location == stack.location)
            return next;
    }
    bool added;
    tree->forks.value_size = sizeof(uint32_t);
    uint32_t *id = sprof_map_put(&tree->forks, &stack, sizeof(stack), &added);
    if (id && added)
        *id = append(tree, stack);
    return id ? *id : SPROF_NO_ID;
}

void sprof_stack_tree_clear(struct sprof_stack_tree *tree)
{
    for (size_t i = 0; i < tree->pages.count; i++)
        free(tree->pages.items[i]);
    sprof_vec_free(&tree->pages);
    sprof_map_clear(&tree->forks);
    tree->count = 0;
}
