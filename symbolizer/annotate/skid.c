#include "annotate/skid.h"

#include "code/skid.h"

static const double peak_share = 0.1;

enum {
    MIN_PEAK_SAMPLES = 10
};

static void mark_part(const struct sprof_listing *listing, const struct sprof_part *part,
                      size_t event, unsigned suspects)
{
    struct sprof_listed *lines = part->lines.items;
    struct sprof_landing *landings = calloc(part->lines.count, sizeof(*landings));
    listing->table->failed |= !landings;
    if (!landings)
        return;
    for (size_t i = 0; i < part->lines.count; i++)
        landings[i] =
            (struct sprof_landing){sprof_landed_share(listing, &lines[i], event), lines[i].heat};
    for (size_t i = 0; i < part->lines.count; i++) {
        double share = landings[i].share;
        if (share < peak_share || lines[i].costs[event].samples < MIN_PEAK_SAMPLES)
            continue;
        const struct sprof_instruction *found =
            sprof_likely_cause(part->routine, landings, lines[i].instruction, suspects);
        struct sprof_listed *cause = found ? &lines[found - lines->instruction] : NULL;
        if (cause && share > cause->skid_share) {
            cause->skid_share = share;
            cause->skid_address = lines[i].place.address;
        }
    }
    free(landings);
}

void sprof_mark_skid(struct sprof_listing *listing)
{
    const struct sprof_profile *profile = listing->table->profile;
    if (profile->input->own_code) /* a peak may be the cost of a call or a fault, charged there */
        return;
    for (size_t event = 0; event < profile->events.count; event++) {
        unsigned suspects = sprof_suspects_of(profile, event);
        for (size_t i = 0; suspects && i < listing->parts.count; i++)
            if (listing->parts.items[i].routine)
                mark_part(listing, &listing->parts.items[i], event, suspects);
    }
}
