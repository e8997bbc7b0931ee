/* A map that was written after the recording may list code that has since taken over an address.
 * But if the bytes there are now what they were then, the map saw the same code in between. */
#include <inttypes.h>

#include "jit/attachments.h"
#include "jit/runtime.h"
#include "support/clock.h"
#include "support/cursor.h"

/* A start time is worked out from the wall clock, which may be adjusted. */
#define START_SLACK_NS (2 * SPROF_NS_PER_S)

enum {
    MEMORY_LIMIT = 128 << 20
};

struct block {
    uint64_t fingerprint; /* 0 when the recording saw several */
    bool was_compared;
    bool is_unchanged;
};

/* What the recording has of one module. */
struct saved {
    struct sprof_jit_process process;
    struct sprof_map blocks;     /* by start */
    struct sprof_map judged;     /* a set of the addresses with a name, or a withdrawn one */
    SPROF_VEC(uint64_t) unnamed; /* addresses in the blocks */
};

static struct block *block_at(const struct saved *saved, uint64_t addr)
{
    uint64_t start = sprof_code_block_start(addr);
    return sprof_map_find(&saved->blocks, &start, sizeof(start));
}

static bool take_fingerprint(struct sprof_map *modules, const struct sprof_attachment *attachment)
{
    struct saved *saved =
        sprof_map_put(modules, &attachment->module, sizeof(attachment->module), NULL);
    if (!saved)
        return false;
    bool added;
    saved->blocks.value_size = sizeof(struct block);
    struct block *block =
        sprof_map_put(&saved->blocks, &attachment->start, sizeof(attachment->start), &added);
    struct sprof_cursor bytes = sprof_cursor_over(attachment->bytes, attachment->size);
    if (block)
        block->fingerprint = added ? sprof_cursor_u64(&bytes) : 0;
    return block;
}

static bool gather_attachments(const struct sprof_catalog *catalog, struct sprof_map *modules)
{
    uint32_t count = sprof_catalog_count(catalog, SPROF_ATTACHMENTS);
    for (uint32_t id = 0; id < count; id++) {
        const struct sprof_attachment *fact = sprof_catalog_attachment(catalog, id);
        if (fact->kind == SPROF_ATTACH_JIT_FINGERPRINT && !take_fingerprint(modules, fact))
            return false;
    }
    for (uint32_t id = 0; id < count; id++) {
        const struct sprof_attachment *fact = sprof_catalog_attachment(catalog, id);
        struct saved *saved = sprof_map_find(modules, &fact->module, sizeof(fact->module));
        if (saved && fact->kind == SPROF_ATTACH_JIT_PROCESS)
            saved->process = sprof_jit_process_in(fact);
        if (saved && fact->kind == SPROF_ATTACH_SYMBOL &&
            !sprof_map_put(&saved->judged, &fact->start, sizeof(fact->start), NULL))
            return false;
    }
    return true;
}

static bool gather_unnamed(const struct sprof_catalog *catalog, const struct sprof_map *modules)
{
    uint32_t count = sprof_map_count(modules) ? sprof_catalog_count(catalog, SPROF_LOCATIONS) : 0;
    for (uint32_t id = 0; id < count; id++) {
        const struct sprof_location *location = sprof_catalog_location(catalog, id);
        struct saved *saved = sprof_map_find(modules, &location->module, sizeof(location->module));
        uint64_t addr = location->offset - location->is_return;
        if (saved && block_at(saved, addr) &&
            !sprof_map_find(&saved->judged, &addr, sizeof(addr)) &&
            !sprof_vec_push(&saved->unnamed, addr))
            return false;
    }
    return true;
}

/* Returns whether the process still runs. */
static bool find_origin(const struct sprof_jit_process *process, struct sprof_jit_origin *origin)
{
    if (sprof_jit_origin_of(process->pid, origin)) {
        if (origin->started_wall_ns - process->started_wall_ns + START_SLACK_NS <=
            2 * START_SLACK_NS)
            return true;
        sprof_jit_origin_close(origin);
    }
    *origin = sprof_jit_origin_assumed(process->pid, "/", process->started_wall_ns);
    return false;
}

static bool is_unchanged(const struct saved *saved, uint64_t addr)
{
    struct block *block = block_at(saved, addr);
    if (!block->was_compared) {
        struct sprof_code_block now = {.start = sprof_code_block_start(addr)};
        sprof_read_fingerprints(saved->process.pid, &now, 1);
        block->was_compared = true;
        block->is_unchanged = now.fingerprint && now.fingerprint == block->fingerprint;
    }
    return block->is_unchanged;
}

static bool note_outcome(int32_t pid, size_t named, size_t refused, bool is_running,
                         struct sprof_run *run)
{
    if (named > 0)
        return sprof_run_note(run,
                              "JIT code of process %" PRId32
                              " is named from a perf map that was written after the recording%s; "
                              "run sprof pack before the process ends to keep the names",
                              pid, refused ? ", except where it has changed since" : "");
    return refused == 0 ||
           sprof_run_note(run,
                          "the perf map of process %" PRId32
                          " was written after the recording and is not used, since its addresses "
                          "may have been reused: %s; have it written while recording",
                          pid,
                          is_running ? "the code has changed or cannot be read"
                                     : "the process has ended");
}

static bool name_module(const struct saved *saved, struct sprof_catalog *catalog,
                        struct sprof_run *run)
{
    if (saved->unnamed.count == 0 || saved->process.pid == 0)
        return true;
    struct sprof_runtime runtime = {.listing.fd = -1};
    bool is_running = find_origin(&saved->process, &runtime.origin);
    struct sprof_run unheard = {0}; /* a map that is refused now may be another process's */
    bool ok = sprof_runtime_find_map(&runtime, &unheard) &&
              sprof_runtime_read(&runtime, true, MEMORY_LIMIT, run);
    sprof_run_clear(&unheard);
    const uint32_t *module = sprof_map_key(saved);
    size_t named = 0;
    size_t refused = 0;
    for (size_t i = 0; ok && !runtime.is_abandoned && i < saved->unnamed.count; i++) {
        uint64_t addr = saved->unnamed.items[i];
        bool is_doubtful;
        const struct sprof_jit_code *code = sprof_code_index_owner(
            &runtime.index, addr, (struct sprof_time_span){0, UINT64_MAX}, &is_doubtful);
        if (code && is_running && is_unchanged(saved, addr)) {
            ok = sprof_attach_jit_name(catalog, *module, addr, code->name) != SPROF_NO_ID;
            named++;
        } else {
            refused += code || is_doubtful;
        }
    }
    sprof_runtime_close(&runtime);
    return ok && note_outcome(saved->process.pid, named, refused, is_running, run);
}

bool sprof_jit_add_late_names(struct sprof_catalog *catalog, struct sprof_run *run)
{
    struct sprof_map modules = SPROF_MAP_OF(struct saved);
    bool ok = gather_attachments(catalog, &modules) && gather_unnamed(catalog, &modules);
    for (size_t i = 0; i < sprof_map_count(&modules); i++) {
        struct saved *saved = sprof_map_at(&modules, i);
        ok = ok && name_module(saved, catalog, run);
        sprof_map_clear(&saved->blocks);
        sprof_map_clear(&saved->judged);
        sprof_vec_free(&saved->unnamed);
    }
    sprof_map_clear(&modules);
    return ok;
}
