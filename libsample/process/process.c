#include "process/process.h"

#include <stdatomic.h>
#include <string.h>

#include "process/images.h"

static uint64_t new_maps_version(void)
{
    static atomic_uint_fast64_t last;
    return ++last;
}

const struct sprof_mapping *sprof_process_mapping(const struct sprof_process *process,
                                                  uint64_t runtime_addr)
{
    size_t after = sprof_vec_count_up_to(&process->mappings, start, runtime_addr);
    if (after == 0 || runtime_addr >= process->mappings.items[after - 1].end)
        return NULL;
    return &process->mappings.items[after - 1];
}

static bool is_mapped_already(const struct sprof_process *process,
                              const struct sprof_mapping *wanted)
{
    const struct sprof_mapping *old = sprof_process_mapping(process, wanted->start);
    return old && old->image == wanted->image && old->end >= wanted->end &&
           old->offset - old->start == wanted->offset - wanted->start;
}

bool sprof_process_map(struct sprof_process *process, struct sprof_mapping mapping)
{
    /* JIT compilers announce the same pages at every change of protection. */
    if (mapping.start >= mapping.end || is_mapped_already(process, &mapping))
        return true;
    if (!sprof_vec_reserve(&process->mappings, process->mappings.count + 2))
        return false;
    struct sprof_mapping *all = process->mappings.items;
    size_t first = sprof_vec_count_up_to(&process->mappings, end, mapping.start);
    size_t after = sprof_vec_count_up_to(&process->mappings, start, mapping.end - 1);

    struct sprof_mapping parts[3];
    size_t count = 0;
    if (first < after && all[first].start < mapping.start) {
        parts[count] = all[first];
        parts[count++].end = mapping.start;
    }
    parts[count++] = mapping;
    if (first < after && all[after - 1].end > mapping.end) {
        parts[count] = all[after - 1];
        parts[count].offset += mapping.end - parts[count].start;
        parts[count++].start = mapping.end;
    }
    for (size_t i = 0; i < count; i++)
        sprof_image_retain(parts[i].image);
    for (size_t i = first; i < after; i++)
        sprof_image_release(all[i].image);

    size_t following = process->mappings.count - after;
    memmove(&all[first + count], &all[after], following * sizeof(*all));
    memcpy(&all[first], parts, count * sizeof(*all));
    process->mappings.count = first + count + following;
    process->maps_version = new_maps_version();
    return true;
}

void sprof_process_unmap_all(struct sprof_process *process)
{
    for (size_t i = 0; i < process->mappings.count; i++)
        sprof_image_release(process->mappings.items[i].image);
    sprof_vec_free(&process->mappings);
    process->maps_version = new_maps_version();
}
