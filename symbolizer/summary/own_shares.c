#include "summary/own_shares.h"

bool sprof_measure_own_shares(const struct sprof_profile *profile, struct sprof_own_shares *shares)
{
    *shares = (struct sprof_own_shares){0};
    uint32_t count = sprof_catalog_count(profile->catalog, SPROF_STACKS);
    bool *has_own_frame = calloc(count, sizeof(*has_own_frame));
    if (!has_own_frame)
        return false;
    struct sprof_ownership ownership =
        sprof_ownership_of(profile->catalog, profile->resolver, profile->input->own_dirs);
    uint64_t called = 0;
    uint64_t apart = 0;
    for (uint32_t stack = SPROF_FIRST_STACK; stack < count; stack++) {
        struct sprof_place place = sprof_profile_place(profile, stack);
        bool *has_own = &has_own_frame[stack];
        *has_own = has_own_frame[sprof_catalog_stack(profile->catalog, stack)->caller];
        for (uint32_t i = 0; i < place.frame_count && !*has_own; i++)
            *has_own = sprof_is_own(&ownership, &place.frames[i]);
        uint64_t self = sprof_profile_self(profile, stack)[profile->lead_event].count;
        if (!*has_own)
            apart += self;
        else if (self > 0 && !sprof_is_own(&ownership, place.frames))
            called += self;
    }
    double whole = (double)profile->events.items[profile->lead_event].kept.count;
    if (whole > 0)
        *shares = (struct sprof_own_shares){(double)called / whole, (double)apart / whole};
    bool ok = !ownership.failed;
    sprof_ownership_clear(&ownership);
    free(has_own_frame);
    return ok;
}
