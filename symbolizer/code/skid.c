#include "code/skid.h"

#include <linux/perf_event.h>
#include <math.h>
#include <string.h>

static const double finished_share = 0.05;
static const double clear_majority = 0.75;

enum {
    MAX_SKID = 3, /* instructions */
    IS_EXACT = SPROF_SUSPECT_BRANCH << 1
};

static unsigned traits_of(const struct sprof_event *event)
{
    /* A timer accepts the request for precision, and ignores it. */
    if (event->precise > 0 && event->type != PERF_TYPE_SOFTWARE)
        return IS_EXACT;
    /* AMD's IBS needs no such request. */
    if (event->type >= PERF_TYPE_MAX && strcasestr(event->name, "ibs_op"))
        return IS_EXACT;
    if (event->flags & SPROF_EVENT_IS_STEPPED)
        return 0;
    enum sprof_event_unit unit = sprof_event_unit(event);
    if (unit == SPROF_UNIT_CPU_NS || unit == SPROF_UNIT_CYCLES)
        return SPROF_SUSPECT_LOAD | SPROF_SUSPECT_BRANCH;
    /* A fault or a probe stops its own instruction, though the kernel does not call it precise. */
    if (event->type == PERF_TYPE_SOFTWARE || event->type == PERF_TYPE_TRACEPOINT)
        return unit == SPROF_UNIT_COUNT ? IS_EXACT : 0;
    if (strcasestr(event->name, "branch") || strcasestr(event->name, "br_"))
        return strcasestr(event->name, "mis") ? SPROF_SUSPECT_BRANCH : 0;
    return strcasestr(event->name, "miss") || strcasestr(event->name, "load") ? SPROF_SUSPECT_LOAD
                                                                              : 0;
}

/* Those on which all the recordings agree. */
static unsigned common_traits(const struct sprof_profile *profile, size_t event)
{
    unsigned traits = SPROF_SUSPECT_LOAD | SPROF_SUSPECT_BRANCH | IS_EXACT;
    for (size_t i = 0; i < profile->recordings.count; i++) {
        const struct sprof_recording *recording = &profile->recordings.items[i];
        for (size_t index = 0; index < recording->events.count; index++)
            if (recording->events.items[index].profile_event == event)
                traits &= traits_of(&recording->run.events[index]);
    }
    return traits;
}

bool sprof_lands_exactly(const struct sprof_profile *profile, size_t event)
{
    return common_traits(profile, event) & IS_EXACT;
}

unsigned sprof_suspects_of(const struct sprof_profile *profile, size_t event)
{
    return common_traits(profile, event) & ~(unsigned)IS_EXACT;
}

static bool is_suspect(const struct sprof_instruction *instruction, unsigned suspects)
{
    if (instruction->flow == SPROF_FLOW_CONDITIONAL)
        return suspects & SPROF_SUSPECT_BRANCH;
    return suspects & SPROF_SUSPECT_LOAD && instruction->loads &&
           instruction->flow == SPROF_FLOW_NEXT;
}

/* Of the instructions that lead to a block, the one whose own block is much the hottest. */
static const struct sprof_instruction *likeliest_way_in(const struct sprof_routine *routine,
                                                        const struct sprof_landing *landings,
                                                        const struct sprof_instruction *first)
{
    const struct sprof_instruction *best = NULL;
    double best_heat = 0;
    double heat = 0;
    for (size_t i = 0; i < routine->instructions.count; i++) {
        const struct sprof_instruction *way = &routine->instructions.items[i];
        bool is_call = way->flow == SPROF_FLOW_CALL;
        bool falls_in = way + 1 == first && (sprof_can_fall_through(way) || is_call);
        if (!falls_in && (!way->has_target || is_call || way->target != first->offset))
            continue;
        heat += landings[i].heat;
        if (!best || landings[i].heat > best_heat) {
            best = way;
            best_heat = landings[i].heat;
        }
    }
    return best_heat >= clear_majority * heat ? best : NULL;
}

const struct sprof_instruction *sprof_likely_cause(const struct sprof_routine *routine,
                                                   const struct sprof_landing *landings,
                                                   const struct sprof_instruction *landed,
                                                   unsigned suspects)
{
    const struct sprof_instruction *all = routine->instructions.items;
    double enough = fmin(finished_share, landings[landed - all].share / 2);
    const struct sprof_instruction *at = landed;
    for (unsigned distance = 0; distance < MAX_SKID; distance++) {
        at = at->starts_block ? likeliest_way_in(routine, landings, at) : at - 1;
        if (!at || is_suspect(at, suspects))
            return at;
        /* Samples on an instruction show that whatever came before it had finished. */
        if (at->flow != SPROF_FLOW_NEXT || landings[at - all].share >= enough)
            return NULL;
    }
    return NULL;
}
