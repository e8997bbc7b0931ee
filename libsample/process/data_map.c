#include "process/data_map.h"

#include <string.h>
#include <xxhash.h>

#include "process/mapped_file.h"

#define HEAP "[heap]"
#define STACK "[stack]"
#define RESERVED "[reserved]"
#define GONE "[gone]"

enum {
    LARGEST_GUARD = 64 << 10,
    LEAST_MAPPED_BLOCK = 128 << 10, /* of malloc */
    WIDEST_GAP = 1 << 30,           /* between the mappings that mmap has placed */
    ARENA_ALIGNMENT = 64 << 20,
    /* The kernel maps nothing this near below the main stack. */
    STACK_GAP = 128 << 20
};

static bool is_named(const struct sprof_mapping *mapping, const char *name)
{
    return mapping && strcmp(mapping->image->module.path, name) == 0;
}

static bool is_private_memory(const struct sprof_raw_mapping *raw)
{
    static const char *const starts[] = {"//anon", HEAP, "/dev/zero", "/anon_hugepage"};
    for (size_t i = 0; !raw->is_shared && i < SPROF_COUNT_OF(starts); i++)
        if (strncmp(raw->path, starts[i], strlen(starts[i])) == 0)
            return true;
    return *raw->path == '\0';
}

static const char *name_of_private_memory(const struct sprof_raw_mapping *raw)
{
    if (raw->executable)
        return "[jit]";
    return raw->is_inaccessible ? RESERVED : HEAP;
}

/* NULL when memory runs out. */
static struct sprof_image *name_of(struct sprof_images *names, const struct sprof_raw_mapping *raw)
{
    if (is_private_memory(raw))
        return sprof_image_without_file(names, SPROF_MODULE_UNKNOWN, name_of_private_memory(raw),
                                        0);
    char *path = strcmp(raw->path, "/dev/zero (deleted)") == 0
                     ? strdup("[shared memory]")
                     : strndup(raw->path, sprof_mapped_path_length(raw->path));
    const uint64_t file[] = {raw->device, raw->inode};
    uint64_t shared_object = raw->is_shared ? XXH3_64bits(file, sizeof(file)) : 0;
    struct sprof_image *image =
        path ? sprof_image_without_file(names, SPROF_MODULE_UNKNOWN, path, shared_object) : NULL;
    free(path);
    return image;
}

/* The last, unused pages of one of glibc's arenas look like a guard of the next. */
static bool ends_arena(const struct sprof_process *map, const struct sprof_mapping *reserved,
                       uint64_t end)
{
    return end % ARENA_ALIGNMENT == 0 &&
           is_named(sprof_process_mapping(map, end - ARENA_ALIGNMENT), HEAP) &&
           is_named(sprof_process_mapping(map, reserved->start - 1), HEAP);
}

/* The reserved memory that would be a guard page for a stack from `start` up; or NULL. */
static const struct sprof_mapping *guard_below(const struct sprof_process *map, uint64_t start)
{
    const struct sprof_mapping *below = sprof_process_mapping(map, start - 1);
    bool is_guard = is_named(below, RESERVED) && start - below->start <= LARGEST_GUARD &&
                    !ends_arena(map, below, start);
    return is_guard ? below : NULL;
}

/* Under older kernels a stack merges with the memory above it, and the two are announced as one,
 * whichever is new. */
static void keep_stack_apart(const struct sprof_process *map, struct sprof_mapping *announced)
{
    const struct sprof_mapping *guard = guard_below(map, announced->start);
    if (!guard)
        return;
    const struct sprof_mapping *old = sprof_process_mapping(map, announced->start);
    if (old == guard)
        announced->end = SPROF_MIN(announced->end, guard->end);
    else if (is_named(old, HEAP))
        announced->start = old->end;
}

bool sprof_data_map_end_stack(struct sprof_process *map, uint64_t top)
{
    const struct sprof_mapping *merged = sprof_process_mapping(map, top - 1);
    if (!is_named(merged, HEAP))
        return true;
    /* With the same offsets it would pass for mapped already. */
    return sprof_process_map(
        map, (struct sprof_mapping){top, merged->end, merged->offset, merged->image});
}

bool sprof_data_map_add(struct sprof_process *map, struct sprof_images *names,
                        const struct sprof_raw_mapping *raw)
{
    struct sprof_mapping mapping = {raw->start, raw->start + raw->length, raw->file_offset,
                                    name_of(names, raw)};
    if (!mapping.image)
        return false;
    if (is_named(&mapping, HEAP))
        keep_stack_apart(map, &mapping);
    bool mapped = sprof_process_map(map, mapping);
    sprof_image_release(mapping.image);
    return mapped;
}

bool sprof_is_movable_block(const struct sprof_process *map, const struct sprof_raw_mapping *raw)
{
    if (raw->length < LEAST_MAPPED_BLOCK || !is_private_memory(raw) || raw->is_inaccessible ||
        strcmp(raw->path, HEAP) == 0)
        return false;
    /* A program's zeroed data and the start of brk's heap look alike, but lie far below all else.
     */
    uint64_t end = raw->start + raw->length;
    const struct sprof_mapping *above = sprof_process_next_mapping(map, end);
    return !above || above->start < end + WIDEST_GAP;
}

/* What is mapped from `start` to the next change. A gap has no image. */
static struct sprof_mapping stretch_from(const struct sprof_process *map, uint64_t start)
{
    const struct sprof_mapping *next = sprof_process_next_mapping(map, start);
    if (!next || next->start > start)
        return (struct sprof_mapping){.start = start, .end = next ? next->start : UINT64_MAX};
    return (struct sprof_mapping){start, next->end, next->offset + start - next->start,
                                  next->image};
}

/* What has its name still is left alone, since stacks are known by their bounds. So is heap that
 * has gone: whatever comes there unannounced is a block that realloc has moved. */
static bool is_outdated(const struct sprof_mapping *known, const struct sprof_mapping *seen)
{
    if (!known->image)
        return seen->image != NULL;
    return !is_named(known, seen->image ? seen->image->module.path : HEAP);
}

bool sprof_data_map_correct(struct sprof_process *map, struct sprof_images *names,
                            const struct sprof_process *seen)
{
    struct sprof_image *gone = sprof_image_without_file(names, SPROF_MODULE_UNKNOWN, GONE, 0);
    if (!gone)
        return false;
    bool ok = true;
    for (uint64_t at = 0; ok && at < UINT64_MAX;) {
        struct sprof_mapping known = stretch_from(map, at);
        struct sprof_mapping real = stretch_from(seen, at);
        at = real.end = SPROF_MIN(real.end, known.end);
        if (!is_outdated(&known, &real))
            continue;
        real.image = real.image ? real.image : gone;
        ok = sprof_process_map(map, real);
    }
    sprof_image_release(gone);
    return ok;
}

struct sprof_region sprof_region_at(const struct sprof_process *map, uint64_t runtime_addr)
{
    const struct sprof_mapping *mapping = sprof_process_next_mapping(map, runtime_addr);
    /* The fault that makes the stack grow comes before the news of that. */
    if (is_named(mapping, STACK) && runtime_addr + STACK_GAP >= mapping->start)
        return (struct sprof_region){.kind = SPROF_DATA_STACK};
    if (!mapping || mapping->start > runtime_addr || is_named(mapping, RESERVED) ||
        is_named(mapping, GONE))
        return (struct sprof_region){.kind = SPROF_DATA_UNMAPPED};
    if (is_named(mapping, HEAP))
        return (struct sprof_region){.kind = guard_below(map, mapping->start) ? SPROF_DATA_STACK
                                                                              : SPROF_DATA_HEAP};
    const struct sprof_module *name = &mapping->image->module;
    bool is_labelled_heap = strncmp(name->path, "[anon:", strlen("[anon:")) == 0;
    return (struct sprof_region){.kind = is_labelled_heap ? SPROF_DATA_HEAP : SPROF_DATA_MAPPING,
                                 .name = mapping->image,
                                 .shared_object = name->generation,
                                 .offset = runtime_addr - mapping->start + mapping->offset};
}
