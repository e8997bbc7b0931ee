#include "model/stack_tree.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    FIRST_FORK_SLOTS = 256
};

/* The stack's slot, or the free one where it belongs. */
static struct sprof_stack_fork *fork_slot(struct sprof_stack_fork *forks, size_t slots,
                                          struct sprof_stack stack)
{
    size_t at = (size_t)(XXH3_64bits(&stack, sizeof(stack)) & (slots - 1));
    while (forks[at].id != 0 &&
           (forks[at].stack.caller != stack.caller || forks[at].stack.location != stack.location))
        at = (at + 1) & (slots - 1);
    return &forks[at];
}

static bool make_room_for_fork(struct sprof_stack_tree *tree)
{
    if (tree->fork_count < tree->fork_slots / 4 * 3)
        return true;
    size_t slots = SPROF_MAX(2 * tree->fork_slots, FIRST_FORK_SLOTS);
    struct sprof_stack_fork *forks = calloc(slots, sizeof(*forks));
    if (!forks)
        return false;
    for (size_t i = 0; i < tree->fork_slots; i++)
        if (tree->forks[i].id != 0)
            *fork_slot(forks, slots, tree->forks[i].stack) = tree->forks[i];
    free(tree->forks);
    tree->forks = forks;
    tree->fork_slots = slots;
    return true;
}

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
    if (!make_room_for_fork(tree))
        return SPROF_NO_ID;
    struct sprof_stack_fork *fork = fork_slot(tree->forks, tree->fork_slots, stack);
    if (fork->id == 0) {
        *fork = (struct sprof_stack_fork){stack, append(tree, stack)};
        tree->fork_count++;
    }
    return fork->id;
}

void sprof_stack_tree_clear(struct sprof_stack_tree *tree)
{
    for (size_t i = 0; i < tree->pages.count; i++)
        free(tree->pages.items[i]);
    sprof_vec_free(&tree->pages);
    free(tree->forks);
    *tree = (struct sprof_stack_tree){0};
}
