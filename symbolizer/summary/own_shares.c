#include "summary/own_shares.h"

enum standing {
    LIBRARY,
    CALLED, /* library code with an own frame further out */
    OWN
};

/* False when none has an own frame. */
static bool judge_locations(const struct sprof_profile *profile, struct sprof_ownership *ownership,
                            uint8_t *standings)
{
    bool has_own = false;
    for (size_t at = 0; at < profile->location_uses.count; at++) {
        struct sprof_place place =
            sprof_profile_place(profile, profile->location_uses.items[at].stack);
        for (uint32_t i = 0; i < place.frame_count && standings[at] == LIBRARY; i++)
            if (sprof_is_own(ownership, &place.frames[i]))
                standings[at] = i == 0 ? OWN : CALLED;
        has_own |= standings[at] != LIBRARY;
    }
    return has_own;
}

static void judge_stacks(const struct sprof_profile *profile, const uint8_t *by_location,
                         uint8_t *standings)
{
    uint32_t count = sprof_catalog_count(profile->catalog, SPROF_STACKS);
    for (uint32_t id = SPROF_FIRST_STACK; id < count; id++) {
        const struct sprof_stack *stack = sprof_catalog_stack(profile->catalog, id);
        uint8_t inherited = standings[stack->caller] == LIBRARY ? LIBRARY : CALLED;
        standings[id] = SPROF_MAX(inherited, by_location[stack->location]);
    }
}

bool sprof_measure_own_shares(const struct sprof_profile *profile, struct sprof_own_shares *shares)
{
    uint8_t *by_location = calloc(profile->location_uses.count + 1, 1);
    uint8_t *by_stack = calloc(sprof_catalog_count(profile->catalog, SPROF_STACKS), 1);
    struct sprof_ownership ownership =
        sprof_ownership_of(profile->catalog, profile->resolver, profile->input->own_dirs);
    bool ok = by_location && by_stack;
    if (ok && judge_locations(profile, &ownership, by_location))
        judge_stacks(profile, by_location, by_stack);
    struct sprof_cost sums[OWN + 1] = {0};
    for (size_t i = 0; ok && i < profile->cells.count; i++) {
        const struct sprof_cell_cost *cost = &profile->cells.items[i];
        if (cost->cell.event == profile->lead_event)
            sprof_costs_add(&sums[by_stack[cost->cell.stack]], &cost->cost, 1);
    }
    struct sprof_cost whole = profile->events.items[profile->lead_event].kept;
    *shares = (struct sprof_own_shares){sprof_cost_share(sums[CALLED], whole),
                                        sprof_cost_share(sums[LIBRARY], whole)};
    ok = ok && !ownership.failed;
    sprof_ownership_clear(&ownership);
    free(by_location);
    free(by_stack);
    return ok;
}
