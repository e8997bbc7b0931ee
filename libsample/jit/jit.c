#include "jit/jit.h"

#include <string.h>
#include <xxhash.h>

#include "jit/attachments.h"
#include "jit/identify.h"
#include "jit/lines.h"
#include "jit/runtime.h"
#include "jit/unlisted.h"

enum {
    MEMORY_LIMIT = 128 << 20
};

struct hit_key {
    uint64_t addr;
    uint64_t layer;
};

struct hit {
    struct sprof_time_span span;
    uint64_t judged_version; /* of the index; 0: never */
    uint32_t module;
    uint32_t name; /* an attachment, or SPROF_NO_ID */
    bool is_doubtful;
};

struct jit_process {
    int32_t pid;
    uint64_t birth;
    struct sprof_runtime runtime;
    uint64_t polled_ns;
    bool is_active; /* was sampled since the last save */
    uint32_t epoch;
    struct sprof_jit_process identity;
    struct sprof_map hits;
    struct sprof_map modules; /* a set of the hits' */
    struct sprof_unlisted unlisted;
};

static bool note_doubt(const struct sprof_jit *jit)
{
    return sprof_run_note(jit->run, "some JIT code has no name, because other code held its "
                                    "address at about the same time");
}

/* A name that has been saved is withdrawn by an empty one. */
static bool judge(const struct sprof_jit *jit, const struct jit_process *process, struct hit *hit)
{
    const struct sprof_code_index *index = &process->runtime.index;
    const struct hit_key *key = sprof_map_key(hit);
    uint64_t version = sprof_code_index_changed(index, key->addr);
    if (hit->is_doubtful || version == hit->judged_version)
        return true;
    hit->judged_version = version;
    const struct sprof_jit_code *code =
        sprof_code_index_owner(index, key->addr, hit->span, &hit->is_doubtful);
    if (hit->name != SPROF_NO_ID) {
        const char *saved = sprof_catalog_attachment(jit->catalog, hit->name)->bytes;
        hit->is_doubtful |= !code || strcmp(code->name, saved) != 0;
    } else if (code && code->made.first_ns > hit->span.first_ns) {
        hit->is_doubtful = sprof_unlisted_was_replaced(&process->unlisted, key->addr);
    }
    if (hit->is_doubtful && !note_doubt(jit))
        return false;
    if (hit->name == SPROF_NO_ID ? !code : !hit->is_doubtful)
        return true;
    hit->name = sprof_attach_jit_name(jit->catalog, hit->module, key->addr,
                                      hit->is_doubtful ? "" : code->name);
    struct sprof_dump_line found;
    if (hit->is_doubtful ||
        !sprof_find_dump_line(&process->runtime.listing, code, key->addr, &found))
        return hit->name != SPROF_NO_ID;
    return hit->name != SPROF_NO_ID &&
           sprof_attach_jit_line(jit->catalog, hit->module, key->addr,
                                 (struct sprof_jit_line){found.file, found.line});
}

static void forget_hits(struct jit_process *process)
{
    sprof_map_clear(&process->hits);
    sprof_map_clear(&process->modules);
    sprof_unlisted_clear(&process->unlisted);
}

static void follow_epoch(const struct sprof_jit *jit, struct jit_process *process)
{
    if (process->epoch != sprof_catalog_epoch(jit->catalog))
        forget_hits(process);
    process->epoch = sprof_catalog_epoch(jit->catalog);
}

static bool read_unlisted(const struct sprof_jit *jit, struct jit_process *process, bool all)
{
    follow_epoch(jit, process);
    return sprof_unlisted_read(&process->unlisted, process->pid, &process->runtime.origin, all,
                               jit->catalog);
}

static bool attach_identity(const struct sprof_jit *jit, struct jit_process *process)
{
    process->identity.has_listing = process->runtime.listing.fd >= 0;
    for (size_t i = 0; i < sprof_map_count(&process->modules); i++) {
        const uint32_t *module = sprof_map_key(sprof_map_at(&process->modules, i));
        if (!sprof_attach_jit_process(jit->catalog, *module, &process->identity))
            return false;
    }
    return true;
}

static bool name_hits(const struct sprof_jit *jit, struct jit_process *process)
{
    follow_epoch(jit, process);
    if (!attach_identity(jit, process))
        return false;
    /* What has not been read may replace what has. */
    if (process->runtime.listing.is_behind || process->runtime.is_abandoned)
        return true;
    for (size_t i = 0; i < sprof_map_count(&process->hits); i++)
        if (!judge(jit, process, sprof_map_at(&process->hits, i)))
            return false;
    return true;
}

static void forget(struct sprof_jit *jit, struct jit_process *process)
{
    sprof_runtime_close(&process->runtime);
    forget_hits(process);
    sprof_map_remove(&jit->processes, process);
}

static struct jit_process *find_or_add(struct sprof_jit *jit, const struct sprof_process *mapped)
{
    int32_t pid = mapped->pid;
    struct jit_process *process = sprof_map_find(&jit->processes, &pid, sizeof(pid));
    if (process && process->birth == jit->birth)
        return process;
    if (process && !name_hits(jit, process))
        return NULL;
    if (process)
        forget(jit, process);
    jit->processes.value_size = sizeof(*process);
    process = sprof_map_put(&jit->processes, &pid, sizeof(pid), NULL);
    if (!process)
        return NULL;
    *process = (struct jit_process){.pid = pid,
                                    .birth = jit->birth,
                                    .runtime.listing.fd = -1,
                                    .hits = SPROF_MAP_OF(struct hit)};
    jit->host->ops.find_jit_origin(jit->host, pid, jit->time_ns, &process->runtime.origin);
    process->identity = sprof_jit_identify(mapped, &process->runtime.origin);
    return process;
}

static bool read_more(struct sprof_jit *jit, struct jit_process *process, bool everything)
{
    size_t others = 0;
    for (size_t i = 0; i < sprof_map_count(&jit->processes); i++) {
        const struct jit_process *other = sprof_map_at(&jit->processes, i);
        others += other == process ? 0 : other->runtime.index.memory;
    }
    return sprof_runtime_read(&process->runtime, everything,
                              MEMORY_LIMIT - SPROF_MIN(others, MEMORY_LIMIT), jit->run);
}

/* Once for each batch of live samples, and once in all for an old recording. */
static bool poll(struct sprof_jit *jit, struct jit_process *process,
                 const struct sprof_process *mapped)
{
    struct sprof_runtime *runtime = &process->runtime;
    if (jit->time_ns < process->polled_ns)
        return true;
    process->polled_ns = jit->host->ops.now_ns(jit->host);
    return read_unlisted(jit, process, false) &&
           sprof_runtime_find_dump(runtime, mapped, jit->run) &&
           (runtime->listing.fd >= 0 || sprof_runtime_find_map(runtime, jit->run)) &&
           read_more(jit, process, !runtime->origin.is_watched);
}

static uint32_t module_of_layer(const struct sprof_jit *jit, int32_t pid, uint32_t layer)
{
    const uint64_t traits[] = {(uint64_t)pid, jit->birth, layer};
    struct sprof_module module = {.kind = SPROF_MODULE_JIT,
                                  .path = "[jit]",
                                  .generation = XXH3_64bits(traits, sizeof(traits))};
    return sprof_catalog_add_module(jit->catalog, &module);
}

static bool start_hit(const struct sprof_jit *jit, struct jit_process *process, struct hit *hit)
{
    const struct hit_key *key = sprof_map_key(hit);
    *hit = (struct hit){.span.first_ns = jit->time_ns,
                        .module = module_of_layer(jit, process->pid, (uint32_t)key->layer),
                        .name = SPROF_NO_ID,
                        .is_doubtful = key->layer == SPROF_DOUBTFUL_LAYER};
    if (!sprof_map_put(&process->modules, &hit->module, sizeof(hit->module), NULL))
        return false;
    if (hit->is_doubtful)
        return process->runtime.is_abandoned || note_doubt(jit);
    return process->runtime.listing.is_dump ||
           sprof_code_index_newest(&process->runtime.index, key->addr) ||
           sprof_unlisted_add(&process->unlisted, hit->module, key->addr);
}

uint32_t sprof_jit_module(struct sprof_jit *jit, const struct sprof_process *mapped,
                          uint64_t runtime_addr)
{
    struct jit_process *process = find_or_add(jit, mapped);
    if (!process || !poll(jit, process, mapped))
        return SPROF_NO_ID;
    follow_epoch(jit, process);
    process->is_active = true;
    uint32_t layer = SPROF_DOUBTFUL_LAYER;
    if (!process->runtime.is_abandoned)
        layer = sprof_code_index_layer(&process->runtime.index, runtime_addr, jit->time_ns);
    bool added;
    struct hit_key key = {runtime_addr, layer};
    struct hit *hit = sprof_map_put(&process->hits, &key, sizeof(key), &added);
    if (!hit || (added && !start_hit(jit, process, hit)))
        return SPROF_NO_ID;
    hit->span.last_ns = SPROF_MAX(hit->span.last_ns, jit->time_ns);
    return hit->module;
}

static bool note_limits(const struct sprof_jit *jit, const struct sprof_jit_listing *listing)
{
    if (listing->is_dump && listing->offset != listing->size && !listing->is_corrupt)
        return sprof_run_note(jit->run,
                              "a runtime had not yet written all of its jitdump, so names of JIT "
                              "code may be missing or out of date; record until it exits, or use a "
                              "perf map");
    return listing->is_watched || listing->fd < 0 || listing->is_dump ||
           sprof_run_note(jit->run, "JIT code is named from /tmp/perf-PID.map as it is now, which "
                                    "is unverified");
}

bool sprof_jit_save(struct sprof_jit *jit, bool last)
{
    for (size_t i = sprof_map_count(&jit->processes); i-- > 0;) {
        struct jit_process *process = sprof_map_at(&jit->processes, i);
        bool has_gone =
            (last || !process->is_active) && jit->host->ops.has_gone(jit->host, process->pid);
        process->is_active = false;
        if (!read_unlisted(jit, process, true) ||
            !sprof_runtime_find_map(&process->runtime, jit->run))
            return false;
        process->runtime.listing.is_finished |=
            has_gone ||
            (last && process->runtime.origin.is_watched && sprof_jit_is_zombie(process->pid));
        if (!read_more(jit, process, last || has_gone) || !name_hits(jit, process) ||
            ((last || has_gone) && !note_limits(jit, &process->runtime.listing)))
            return false;
        if (has_gone)
            forget(jit, process);
    }
    return true;
}

void sprof_jit_clear(struct sprof_jit *jit)
{
    while (sprof_map_count(&jit->processes) > 0)
        forget(jit, sprof_map_at(&jit->processes, 0));
    sprof_map_clear(&jit->processes);
}
