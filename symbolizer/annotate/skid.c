#include "annotate/skid.h"

#include <linux/perf_event.h>
#include <string.h>

static const double peak_share = 0.1;
static const double clear_majority = 0.75;

enum {
    MIN_PEAK_SAMPLES = 10,
    MAX_SKID = 3 /* instructions */
};

enum suspect {
    SUSPECT_LOAD = 1 << 0,
    SUSPECT_BRANCH = 1 << 1
};

/* None for an event that is exact, or that no slow instruction causes. */
static unsigned suspects_of(const struct sprof_event *event)
{
    if (event->precise > 0 || event->flags & SPROF_EVENT_IS_STEPPED)
        return 0;
    enum sprof_event_unit unit = sprof_event_unit(event);
    if (unit == SPROF_UNIT_CPU_NS || unit == SPROF_UNIT_CYCLES)
        return SUSPECT_LOAD | SUSPECT_BRANCH;
    if (event->type == PERF_TYPE_SOFTWARE)
        return 0;
    if (strcasestr(event->name, "branch") || strcasestr(event->name, "br_"))
        return strcasestr(event->name, "mis") ? SUSPECT_BRANCH : 0;
    return strcasestr(event->name, "miss") || strcasestr(event->name, "load") ? SUSPECT_LOAD : 0;
}

/* Those on which all the recordings agree. */
static unsigned common_suspects(const struct sprof_profile *profile, size_t event)
{
    unsigned suspects = SUSPECT_LOAD | SUSPECT_BRANCH;
    for (size_t i = 0; i < profile->recordings.count; i++) {
        const struct sprof_recording *recording = &profile->recordings.items[i];
        for (size_t index = 0; index < recording->events.count; index++)
            if (recording->events.items[index].profile_event == event)
                suspects &= suspects_of(&recording->run.events[index]);
    }
    return suspects;
}

static bool is_suspect(const struct sprof_listed *line, unsigned suspects)
{
    if (line->instruction->flow == SPROF_FLOW_CONDITIONAL)
        return suspects & SUSPECT_BRANCH;
    return suspects & SUSPECT_LOAD && line->instruction->loads &&
           line->instruction->flow == SPROF_FLOW_NEXT;
}

/* Of the instructions that lead to a block, the one whose own block is much the hottest. */
static struct sprof_listed *likeliest_way_in(const struct sprof_part *part,
                                             struct sprof_listed *first)
{
    struct sprof_listed *best = NULL;
    double heat = 0;
    for (size_t i = 0; i < part->lines.count; i++) {
        struct sprof_listed *line = &part->lines.items[i];
        bool falls_in = line + 1 == first && (sprof_can_fall_through(line->instruction) ||
                                              line->instruction->flow == SPROF_FLOW_CALL);
        if (!falls_in && sprof_jump_target(part, line) != first)
            continue;
        heat += line->heat;
        if (!best || line->heat > best->heat)
            best = line;
    }
    return best && best->heat >= clear_majority * heat ? best : NULL;
}

static struct sprof_listed *find_cause(const struct sprof_listing *listing,
                                       const struct sprof_part *part, struct sprof_listed *at,
                                       size_t event, unsigned suspects)
{
    for (unsigned distance = 0; distance < MAX_SKID; distance++) {
        at = sprof_starts_block(at) ? likeliest_way_in(part, at) : at - 1;
        if (!at || is_suspect(at, suspects))
            return at;
        /* Samples on an instruction show that whatever came before it had finished. */
        if (at->instruction->flow != SPROF_FLOW_NEXT ||
            sprof_landed_share(listing, at, event) >= peak_share / 2)
            return NULL;
    }
    return NULL;
}

static void mark_part(const struct sprof_listing *listing, const struct sprof_part *part,
                      size_t event, unsigned suspects)
{
    for (size_t i = 0; i < part->lines.count; i++) {
        struct sprof_listed *line = &part->lines.items[i];
        double share = sprof_landed_share(listing, line, event);
        if (share < peak_share || line->costs[event].samples < MIN_PEAK_SAMPLES)
            continue;
        struct sprof_listed *cause = find_cause(listing, part, line, event, suspects);
        if (cause && share > cause->skid_share) {
            cause->skid_share = share;
            cause->skid_address = line->place.address;
        }
    }
}

void sprof_mark_skid(struct sprof_listing *listing)
{
    const struct sprof_profile *profile = listing->table->profile;
    if (profile->input->own_code) /* a peak may be the cost of a call or a fault, charged there */
        return;
    for (size_t event = 0; event < profile->events.count; event++) {
        unsigned suspects = common_suspects(profile, event);
        for (size_t i = 0; suspects && i < listing->parts.count; i++)
            if (listing->parts.items[i].routine)
                mark_part(listing, &listing->parts.items[i], event, suspects);
    }
}
