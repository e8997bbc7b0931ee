#include "analysis/links.h"

#include <string.h>

#include "support/hash.h"

enum {
    CACHE_BITS = 20
};

struct sprof_cached_link {
    struct sprof_link_key key;
    struct sprof_link *link;
};

bool sprof_is_in_kernel(const struct sprof_catalog *catalog, uint32_t location)
{
    uint32_t module = sprof_catalog_location(catalog, location)->module;
    return sprof_catalog_module(catalog, module)->kind == SPROF_MODULE_KERNEL;
}

uint64_t sprof_history_weight(const struct sprof_catalog *catalog,
                              const struct sprof_sample *sample)
{
    const struct sprof_edge *newest = sprof_catalog_edge(catalog, sample->branches[0].edge);
    uint32_t leaf = sprof_catalog_stack(catalog, sample->stack)->location;
    bool is_stale = sprof_is_in_kernel(catalog, leaf) && !sprof_is_in_kernel(catalog, newest->from);
    return is_stale ? 0 : sample->weight;
}

static struct sprof_link_key key_of(const struct sprof_sample *sample, uint32_t index)
{
    const struct sprof_branch *branch = &sample->branches[index];
    return (struct sprof_link_key){sample->event, branch->edge,
                                   sprof_follows_older(sample, index) ? branch[1].edge
                                                                      : SPROF_NO_ID};
}

static struct sprof_cached_link *slot_of(const struct sprof_links *links, struct sprof_link_key key)
{
    uint64_t mixed = ((uint64_t)key.edge << 32 | key.older) + key.event;
    return &links->cache[sprof_hash_slot(mixed, CACHE_BITS)];
}

/* A large program's links do not fit the CPU's cache, so let a history's misses overlap. */
static void prefetch_links(const struct sprof_links *links, const struct sprof_sample *sample)
{
    for (uint32_t i = 0; i < sample->branch_count; i++)
        __builtin_prefetch(slot_of(links, key_of(sample, i))->link, 1);
}

static struct sprof_link *link_of(struct sprof_links *links, struct sprof_link_key key)
{
    struct sprof_cached_link *cached = slot_of(links, key);
    if (!cached->link || cached->key.edge != key.edge || cached->key.older != key.older ||
        cached->key.event != key.event) {
        cached->key = key;
        cached->link = sprof_map_put(&links->all, &cached->key, sizeof(key), NULL);
    }
    return cached->link;
}

/* Returns how many of the sample's entries directly follow an older one. */
static uint32_t tally_sample(struct sprof_history_tally *tally, const struct sprof_catalog *catalog,
                             const struct sprof_sample *sample)
{
    uint32_t joined = 0;
    for (uint32_t i = 0; i < sample->branch_count; i++)
        joined += sprof_follows_older(sample, i);
    const struct sprof_edge *newest = sprof_catalog_edge(catalog, sample->branches[0].edge);
    uint32_t leaf = sprof_catalog_stack(catalog, sample->stack)->location;
    tally->samples++;
    tally->on_newest += leaf == newest->from || leaf == newest->to;
    tally->with_periods += sample->weight > 1;
    tally->gaps += sample->branch_count - 1 - joined;
    return joined;
}

bool sprof_links_add(struct sprof_links *links, const struct sprof_catalog *catalog,
                     const struct sprof_sample *sample)
{
    if (sample->branch_count == 0)
        return true;
    if (!links->cache) {
        links->all = SPROF_MAP_OF(struct sprof_link);
        if (!(links->cache = calloc((size_t)1 << CACHE_BITS, sizeof(*links->cache))))
            return false;
    }
    prefetch_links(links, sample);
    uint32_t joined = tally_sample(&links->tallies[sample->event], catalog, sample);
    double share = joined ? (double)sprof_history_weight(catalog, sample) / joined : 0;
    for (uint32_t i = 0; i < sample->branch_count; i++) {
        const struct sprof_branch *branch = &sample->branches[i];
        struct sprof_link *link = link_of(links, key_of(sample, i));
        if (!link)
            return false;
        link->count++;
        link->doubled += i == 0 && key_of(sample, 0).older == branch->edge;
        link->judged += (branch->flags & (SPROF_BRANCH_PREDICTED | SPROF_BRANCH_MISPREDICTED)) != 0;
        link->mispredicted += (branch->flags & SPROF_BRANCH_MISPREDICTED) != 0;
        link->timed += branch->cycles > 0;
        link->cycles += branch->cycles;
        link->type = branch->type;
        link->weight += share;
    }
    return true;
}

void sprof_links_clear(struct sprof_links *links)
{
    sprof_map_clear(&links->all);
    free(links->cache);
    memset(links, 0, sizeof(*links));
}
