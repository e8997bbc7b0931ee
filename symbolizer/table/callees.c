#include "table/callees.h"

enum {
    /* No end of a stack is anyone's callee, so one can stand for the end of a list. */
    LAST_SIBLING = 1
};

static struct sprof_callee_links *links_of(const struct sprof_callees *callees, uint32_t stack)
{
    return &callees->links.items[sprof_segment_of(&callees->profile->stack_costs, stack)];
}

static uint32_t start_of_segment(const struct sprof_profile *profile, uint32_t stack)
{
    while (!sprof_starts_segment(&profile->stack_costs, stack))
        stack--;
    return stack;
}

/* Returns its caller. */
static uint32_t link_segment(struct sprof_callees *callees, uint32_t start)
{
    uint32_t caller = sprof_catalog_stack(callees->profile->catalog, start)->caller;
    uint32_t *first = &links_of(callees, caller)->first_callee;
    links_of(callees, start)->next_sibling = *first ? *first : LAST_SIBLING;
    *first = start;
    return caller;
}

bool sprof_callees_init(struct sprof_callees *callees, const struct sprof_profile *profile)
{
    *callees = (struct sprof_callees){.profile = profile};
    return sprof_vec_resize(&callees->links, profile->stack_costs.segment_count);
}

bool sprof_callees_of_all(struct sprof_callees *callees, const struct sprof_profile *profile)
{
    if (!sprof_callees_init(callees, profile))
        return false;
    uint32_t count = sprof_catalog_count(profile->catalog, SPROF_STACKS);
    for (uint32_t stack = SPROF_FIRST_STACK; stack < count; stack++)
        if (sprof_starts_segment(&profile->stack_costs, stack) &&
            sprof_segment_of(&profile->stack_costs, stack))
            link_segment(callees, stack);
    return true;
}

void sprof_callees_clear(struct sprof_callees *callees)
{
    sprof_vec_free(&callees->links);
}

void sprof_callees_add(struct sprof_callees *callees, uint32_t stack)
{
    while (stack >= SPROF_FIRST_STACK && links_of(callees, stack)->next_sibling == 0)
        stack = link_segment(callees, start_of_segment(callees->profile, stack));
}

void sprof_callees_forget(struct sprof_callees *callees, uint32_t stack)
{
    while (stack >= SPROF_FIRST_STACK && links_of(callees, stack)->next_sibling != 0) {
        *links_of(callees, stack) = (struct sprof_callee_links){0};
        stack = sprof_catalog_stack(callees->profile->catalog,
                                    start_of_segment(callees->profile, stack))
                    ->caller;
    }
    links_of(callees, stack)->first_callee = 0;
}

uint32_t sprof_first_callee(const struct sprof_callees *callees, uint32_t stack)
{
    bool is_inner =
        stack >= SPROF_FIRST_STACK && !sprof_ends_segment(&callees->profile->stack_costs, stack);
    return is_inner ? stack + 1 : links_of(callees, stack)->first_callee;
}

uint32_t sprof_next_sibling(const struct sprof_callees *callees, uint32_t stack)
{
    if (!sprof_starts_segment(&callees->profile->stack_costs, stack))
        return 0;
    uint32_t next = links_of(callees, stack)->next_sibling;
    return next == LAST_SIBLING ? 0 : next;
}
