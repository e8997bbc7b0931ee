#include "jit/unlisted.h"

#include "jit/attachments.h"

struct watch {
    struct sprof_code_block first_seen;
    uint32_t module;
    bool was_replaced;
};

bool sprof_unlisted_add(struct sprof_unlisted *unlisted, uint32_t module, uint64_t addr)
{
    uint64_t start = sprof_code_block_start(addr);
    bool added;
    unlisted->blocks.value_size = sizeof(struct watch);
    struct watch *watch = sprof_map_put(&unlisted->blocks, &start, sizeof(start), &added);
    if (watch && added)
        *watch = (struct watch){.first_seen.start = start, .module = module};
    return watch;
}

static bool take_reading(struct watch *watch, const struct sprof_code_block *now, bool is_first,
                         struct sprof_catalog *catalog)
{
    if (is_first)
        watch->first_seen = *now;
    if (!watch->first_seen.fingerprint || !now->fingerprint || watch->was_replaced)
        return true;
    watch->was_replaced = sprof_is_other_code(watch->first_seen.fingerprint, now->fingerprint);
    return !(is_first || watch->was_replaced) ||
           sprof_attach_fingerprint(catalog, watch->module, now);
}

bool sprof_unlisted_read(struct sprof_unlisted *unlisted, int32_t pid,
                         struct sprof_jit_origin *origin, bool all, struct sprof_catalog *catalog)
{
    size_t first = all ? 0 : unlisted->read_count;
    size_t count = sprof_map_count(&unlisted->blocks) - first;
    if (count == 0 || !origin->fetch_fingerprints)
        return true;
    struct sprof_code_block *now = calloc(count, sizeof(*now));
    if (!now)
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct watch *watch = sprof_map_at(&unlisted->blocks, first + i);
        now[i].start = watch->first_seen.start;
    }
    /* A process that kept the recorder waiting is not asked again. */
    if (!origin->fetch_fingerprints(pid, now, count))
        origin->fetch_fingerprints = NULL;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = take_reading(sprof_map_at(&unlisted->blocks, first + i), &now[i],
                          first + i >= unlisted->read_count, catalog);
    unlisted->read_count = first + count;
    free(now);
    return ok;
}

bool sprof_unlisted_was_replaced(const struct sprof_unlisted *unlisted, uint64_t addr)
{
    uint64_t start = sprof_code_block_start(addr);
    const struct watch *watch = sprof_map_find(&unlisted->blocks, &start, sizeof(start));
    return watch && watch->was_replaced;
}

void sprof_unlisted_clear(struct sprof_unlisted *unlisted)
{
    sprof_map_clear(&unlisted->blocks);
    unlisted->read_count = 0;
}
