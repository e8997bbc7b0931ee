#include "model/stack_tree.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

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

static bool holds(const struct sprof_stack_tree *tree, uint32_t id, struct sprof_stack stack)
{
    const struct sprof_stack *held = &sprof_stack_node(tree, id)->stack;
    return held->caller == stack.caller && held->location == stack.location;
}

uint32_t sprof_stack_tree_add(struct sprof_stack_tree *tree, struct sprof_stack stack)
{
    if (stack.caller == SPROF_NO_ID || stack.location == SPROF_NO_ID || !make_room(tree))
        return SPROF_NO_ID;
    uint32_t next = stack.caller + 1;
    if (next == SPROF_FIRST_STACK + tree->count)
        return append(tree, stack);
    if (next >= SPROF_FIRST_STACK && holds(tree, next, stack))
        return next;
    if (!sprof_id_index_make_room(&tree->forks))
        return SPROF_NO_ID;
    uint32_t hash = (uint32_t)XXH3_64bits(&stack, sizeof(stack));
    struct sprof_id_slot *slot = NULL;
    while ((slot = sprof_id_index_next(&tree->forks, hash, slot))->id_plus_one != 0)
        if (holds(tree, slot->id_plus_one - 1, stack))
            return slot->id_plus_one - 1;
    uint32_t id = append(tree, stack);
    sprof_id_index_fill(&tree->forks, slot, hash, id);
    return id;
}

void sprof_stack_tree_clear(struct sprof_stack_tree *tree)
{
    for (size_t i = 0; i < tree->pages.count; i++)
        free(tree->pages.items[i]);
    sprof_vec_free(&tree->pages);
    sprof_id_index_clear(&tree->forks);
    *tree = (struct sprof_stack_tree){0};
}
