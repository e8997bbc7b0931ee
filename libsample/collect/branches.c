#include "collect/branches.h"

#include <string.h>

#include "support/hash.h"

#define PARTIAL_FILTERS                                                                            \
    (PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN | PERF_SAMPLE_BRANCH_IND_CALL |   \
     PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL)
#define TRANSACTION_FILTERS                                                                        \
    (PERF_SAMPLE_BRANCH_ABORT_TX | PERF_SAMPLE_BRANCH_IN_TX | PERF_SAMPLE_BRANCH_NO_TX)

/* Older headers do not name an entry's two speculation bits. */
enum {
    SPECULATION_SHIFT = 24,
    SPECULATION_MASK = 3,
    WRONG_PATH = 1
};

static bool is_wrong_path(const struct perf_branch_entry *entry)
{
    uint64_t words[3];
    memcpy(words, entry, sizeof(words));
    return (words[2] >> SPECULATION_SHIFT & SPECULATION_MASK) == WRONG_PATH;
}

static bool leaves_branches_out(uint64_t filter)
{
    return (filter & TRANSACTION_FILTERS) ||
           (!(filter & PERF_SAMPLE_BRANCH_ANY) && (filter & PARTIAL_FILTERS));
}

/* An entry does not say which side of a system call each of its ends is on. */
static uint32_t locate_either_side(struct sprof_locator *locator,
                                   const struct sprof_process *process, uint64_t runtime_addr)
{
    bool in_kernel =
        !sprof_process_mapping(process, runtime_addr) &&
        (runtime_addr > INT64_MAX || sprof_process_mapping(&locator->kernel, runtime_addr));
    return sprof_locate(locator, in_kernel ? &locator->kernel : process, runtime_addr, false);
}

/* A recorder has to stay small, while a large perf.data has a million edges to get through. */
static bool make_cache(struct sprof_history_builder *builder)
{
    enum {
        SMALL_BITS = 15,
        LARGE_BITS = 19
    };
    builder->cache_bits = builder->saves_memory ? SMALL_BITS : LARGE_BITS;
    builder->cache = calloc((size_t)1 << builder->cache_bits, sizeof(*builder->cache));
    return builder->cache != NULL;
}

static bool is_same_edge(const struct sprof_cached_edge *a, const struct sprof_cached_edge *b)
{
    return a->id_plus_one != 0 && a->from == b->from && a->to == b->to &&
           a->maps_version == b->maps_version && a->epoch == b->epoch;
}

static struct sprof_cached_edge *pair_of(struct sprof_history_builder *builder, uint64_t version,
                                         const struct perf_branch_entry *entry)
{
    uint64_t key = entry->from * 31 + entry->to + version;
    return builder->cache[sprof_hash_slot(key, builder->cache_bits)];
}

static uint32_t edge_of(struct sprof_history_builder *builder, const struct sprof_process *process,
                        uint32_t epoch, const struct perf_branch_entry *entry)
{
    struct sprof_cached_edge wanted = {entry->from, entry->to, process->maps_version, epoch, 0};
    struct sprof_cached_edge *pair = pair_of(builder, process->maps_version, entry);
    if (is_same_edge(&pair[1], &wanted))
        return pair[1].id_plus_one - 1;
    if (!is_same_edge(&pair[0], &wanted)) {
        struct sprof_edge edge = {.from =
                                      locate_either_side(builder->locator, process, entry->from)};
        edge.to = locate_either_side(builder->locator, process, entry->to);
        wanted.id_plus_one = sprof_catalog_add_edge(builder->locator->catalog, edge) + 1;
        pair[1] = pair[0];
        pair[0] = wanted;
    }
    return pair[0].id_plus_one - 1;
}

static uint8_t flags_of(const struct perf_branch_entry *entry)
{
    return (uint8_t)((entry->predicted ? SPROF_BRANCH_PREDICTED : 0) |
                     (entry->mispred ? SPROF_BRANCH_MISPREDICTED : 0) |
                     (entry->in_tx ? SPROF_BRANCH_IN_TRANSACTION : 0) |
                     (entry->abort ? SPROF_BRANCH_ABORTED : 0));
}

bool sprof_build_history(struct sprof_history_builder *builder, const struct sprof_process *process,
                         uint64_t filter, const struct sprof_raw_sample *raw,
                         struct sprof_sample *sample)
{
    /* In call-stack mode the entries are the callers, and no history. */
    if (raw->branch_count == 0 || (filter & PERF_SAMPLE_BRANCH_CALL_STACK))
        return true;
    if (!builder->cache && !make_cache(builder))
        return false;
    uint8_t filter_gap = leaves_branches_out(filter) ? SPROF_BRANCH_AFTER_GAP : 0;
    uint32_t epoch = sprof_catalog_epoch(builder->locator->catalog);
    struct sprof_branch *branches = builder->branches;
    uint32_t count = 0;
    bool after_empty = false;
    for (size_t i = 0; i < raw->branch_count; i++) {
        const struct sprof_cached_edge *pair =
            pair_of(builder, process->maps_version, &raw->branches[i]);
        __builtin_prefetch(&pair[0]);
        __builtin_prefetch(&pair[1].id_plus_one);
    }
    for (size_t i = 0; i < raw->branch_count && count < SPROF_MAX_BRANCHES; i++) {
        const struct perf_branch_entry *entry = &raw->branches[i];
        bool empty = entry->from == 0 && entry->to == 0;
        after_empty |= empty;
        if (empty || is_wrong_path(entry))
            continue;
        if (after_empty && count > 0)
            branches[count - 1].flags |= SPROF_BRANCH_AFTER_GAP;
        after_empty = false;
        branches[count] =
            (struct sprof_branch){edge_of(builder, process, epoch, entry), entry->cycles,
                                  flags_of(entry) | filter_gap, entry->type};
        if (branches[count++].edge == SPROF_NO_ID)
            return false;
    }
    sample->branches = branches;
    sample->branch_count = count;
    return true;
}
