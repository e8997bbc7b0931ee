#include "process/process.h"

#include <stdatomic.h>
#include <string.h>

#include "process/images.h"

enum {
    MOST_IN_BLOCK = 128
};

/* Never empty, and never changed: a new mapping replaces the blocks that it touches. */
struct sprof_mapping_block {
    uint32_t references;
    uint32_t count;
    bool has_files;
    struct sprof_mapping items[];
};

static uint64_t new_maps_version(void)
{
    static atomic_uint_fast64_t last;
    return ++last;
}

static bool is_of_file(const struct sprof_mapping *mapping)
{
    return mapping->image->module.kind == SPROF_MODULE_FILE;
}

/* NULL when memory runs out. */
static struct sprof_mapping_block *new_block(const struct sprof_mapping *items, size_t count)
{
    struct sprof_mapping_block *block = malloc(sizeof(*block) + count * sizeof(*items));
    if (!block)
        return NULL;
    *block = (struct sprof_mapping_block){.references = 1, .count = (uint32_t)count};
    for (size_t i = 0; i < count; i++) {
        block->items[i] = items[i];
        block->has_files |= is_of_file(&items[i]);
        sprof_image_retain(items[i].image);
    }
    return block;
}

static void release_block(struct sprof_mapping_block *block)
{
    if (!block || --block->references > 0)
        return;
    for (size_t i = 0; i < block->count; i++)
        sprof_image_release(block->items[i].image);
    free(block);
}

static size_t blocks_below(const struct sprof_process *process, uint64_t runtime_addr)
{
    return sprof_vec_count_up_to(&process->blocks, end, runtime_addr);
}

const struct sprof_mapping *sprof_process_next_mapping(const struct sprof_process *process,
                                                       uint64_t runtime_addr)
{
    size_t index = blocks_below(process, runtime_addr);
    if (index == process->blocks.count)
        return NULL;
    const struct sprof_mapping_block *block = process->blocks.items[index].block;
    return &block->items[sprof_vec_count_up_to(block, end, runtime_addr)];
}

const struct sprof_mapping *sprof_process_mapping(const struct sprof_process *process,
                                                  uint64_t runtime_addr)
{
    const struct sprof_mapping *next = sprof_process_next_mapping(process, runtime_addr);
    if (!next || next->start > runtime_addr)
        return NULL;
    sprof_image_reopen(next->image);
    return next;
}

const struct sprof_mapping *sprof_process_next_file(const struct sprof_process *process,
                                                    uint64_t runtime_addr)
{
    for (size_t i = blocks_below(process, runtime_addr); i < process->blocks.count; i++) {
        const struct sprof_mapping_block *block = process->blocks.items[i].block;
        if (!block->has_files)
            continue;
        for (size_t j = sprof_vec_count_up_to(block, end, runtime_addr); j < block->count; j++)
            if (is_of_file(&block->items[j]))
                return &block->items[j];
    }
    return NULL;
}

const struct sprof_mapping *sprof_process_previous_file(const struct sprof_process *process,
                                                        uint64_t runtime_addr)
{
    size_t count = SPROF_MIN(blocks_below(process, runtime_addr) + 1, process->blocks.count);
    for (size_t i = count; i-- > 0;) {
        const struct sprof_mapping_block *block = process->blocks.items[i].block;
        if (!block->has_files)
            continue;
        for (size_t j = sprof_vec_count_up_to(block, end, runtime_addr); j-- > 0;)
            if (is_of_file(&block->items[j]))
                return &block->items[j];
    }
    return NULL;
}

static bool is_mapped_already(const struct sprof_process *process,
                              const struct sprof_mapping *wanted)
{
    const struct sprof_mapping *old = sprof_process_next_mapping(process, wanted->start);
    return old && old->image == wanted->image && old->start <= wanted->start &&
           old->end >= wanted->end && old->offset - old->start == wanted->offset - wanted->start;
}

/* Lists the mapping between what is left of two blocks: of `low` below it, and of `high` above. */
static size_t splice(const struct sprof_mapping_block *low, struct sprof_mapping mapping,
                     const struct sprof_mapping_block *high, struct sprof_mapping *items)
{
    size_t count = 0;
    for (; count < low->count && low->items[count].start < mapping.start; count++) {
        items[count] = low->items[count];
        items[count].end = SPROF_MIN(items[count].end, mapping.start);
    }
    items[count++] = mapping;
    for (size_t i = sprof_vec_count_up_to(high, end, mapping.end); i < high->count; i++) {
        struct sprof_mapping rest = high->items[i];
        uint64_t start = SPROF_MAX(rest.start, mapping.end);
        items[count++] =
            (struct sprof_mapping){start, rest.end, rest.offset + (start - rest.start), rest.image};
    }
    return count;
}

/* Puts the items in place of the blocks from `first` up to `after`. */
static bool replace_blocks(struct sprof_process *process, size_t first, size_t after,
                           const struct sprof_mapping *items, size_t count)
{
    struct sprof_block_reference made[3] = {0};
    size_t made_count = (count + MOST_IN_BLOCK - 1) / MOST_IN_BLOCK;
    bool has_memory = sprof_vec_reserve(&process->blocks, process->blocks.count + made_count);
    for (size_t i = 0; has_memory && i < made_count; i++) {
        size_t from = count * i / made_count;
        size_t to = count * (i + 1) / made_count;
        made[i] =
            (struct sprof_block_reference){items[to - 1].end, new_block(&items[from], to - from)};
        has_memory = made[i].block != NULL;
    }
    if (!has_memory) {
        for (size_t i = 0; i < made_count; i++)
            release_block(made[i].block);
        return false;
    }
    struct sprof_block_reference *all = process->blocks.items;
    for (size_t i = first; i < after; i++) {
        process->mapping_count -= all[i].block->count;
        release_block(all[i].block);
    }
    size_t following = process->blocks.count - after;
    memmove(&all[first + made_count], &all[after], following * sizeof(*all));
    memcpy(&all[first], made, made_count * sizeof(*all));
    process->blocks.count = first + made_count + following;
    process->mapping_count += count;
    process->maps_version = new_maps_version();
    return true;
}

bool sprof_process_map(struct sprof_process *process, struct sprof_mapping mapping)
{
    /* JIT compilers announce the same pages at every change of protection. */
    if (mapping.start >= mapping.end || is_mapped_already(process, &mapping))
        return true;
    if (process->blocks.count == 0)
        return replace_blocks(process, 0, 0, &mapping, 1);
    size_t first = SPROF_MIN(blocks_below(process, mapping.start), process->blocks.count - 1);
    size_t last = SPROF_MIN(blocks_below(process, mapping.end - 1), process->blocks.count - 1);
    struct sprof_mapping items[2 * MOST_IN_BLOCK + 1];
    size_t count = splice(process->blocks.items[first].block, mapping,
                          process->blocks.items[last].block, items);
    return replace_blocks(process, first, last + 1, items, count);
}

bool sprof_process_inherit(struct sprof_process *child, const struct sprof_process *parent)
{
    sprof_process_unmap_all(child);
    if (!sprof_vec_resize(&child->blocks, parent->blocks.count))
        return false;
    for (size_t i = 0; i < parent->blocks.count; i++) {
        child->blocks.items[i] = parent->blocks.items[i];
        child->blocks.items[i].block->references++;
    }
    child->mapping_count = parent->mapping_count;
    return true;
}

void sprof_process_unmap_all(struct sprof_process *process)
{
    for (size_t i = 0; i < process->blocks.count; i++)
        release_block(process->blocks.items[i].block);
    sprof_vec_free(&process->blocks);
    process->mapping_count = 0;
    process->maps_version = new_maps_version();
}
