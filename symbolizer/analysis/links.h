/* Branch histories, added up by pairs of neighbouring entries as they stream past. The size follows
 * the distinct pairs, never the samples. */
#ifndef SPROF_ANALYSIS_LINKS_H
#define SPROF_ANALYSIS_LINKS_H

#include "sprof/catalog.h"
#include "sprof/run.h"
#include "sprof/sample.h"
#include "support/map.h"

/* Straight code ran from the target of `older` to the source of `edge`. */
struct sprof_link_key {
    uint32_t event;
    uint32_t edge;
    uint32_t older; /* SPROF_NO_ID for a history's oldest entry, and after a gap */
};

struct sprof_link {
    uint64_t count;
    uint64_t doubled; /* times that it was a history's two newest entries, both of one edge */
    uint64_t judged;  /* entries that say whether they were predicted */
    uint64_t mispredicted;
    uint64_t timed; /* entries with cycles */
    uint64_t cycles;
    uint8_t type;  /* of the last entry */
    double weight; /* each sample's, shared evenly among its links that have an older entry */
};

struct sprof_history_tally {
    uint64_t samples;      /* with a history */
    uint64_t on_newest;    /* those that landed on either end of their newest branch */
    uint64_t with_periods; /* those with a weight above 1 */
    uint64_t gaps;
};

/* A zeroed one is empty. */
struct sprof_links {
    struct sprof_map all;
    struct sprof_cached_link *cache;
    struct sprof_history_tally tallies[SPROF_MAX_EVENTS];
};

/* False when memory runs out. */
bool sprof_links_add(struct sprof_links *links, const struct sprof_catalog *catalog,
                     const struct sprof_sample *sample);
void sprof_links_clear(struct sprof_links *links);

/* Whether entry `index` directly follows the next older one. */
static inline bool sprof_follows_older(const struct sprof_sample *sample, uint32_t index)
{
    return index + 1 < sample->branch_count &&
           !(sample->branches[index].flags & SPROF_BRANCH_AFTER_GAP);
}

bool sprof_is_in_kernel(const struct sprof_catalog *catalog, uint32_t location);

/* The events that a sample's history stands for. None, for a sample in the kernel whose history
 * is of user code: that history stopped at the way in. */
uint64_t sprof_history_weight(const struct sprof_catalog *catalog,
                              const struct sprof_sample *sample);

#endif
