#include "collect/data.h"

#include <pthread.h>
#include <string.h>
#include <sys/random.h>
#include <xxhash.h>

#include "decode/data_source.h"
#include "process/data_map.h"
#include "support/clock.h"

#define KERNEL_HALF (UINT64_C(1) << 63)

enum {
    /* Among a million lines, a given one has a twin once in 70,000 recordings. */
    LINE_NUMBER_BITS = 36
};

/* What the loader added to the ELF addresses. */
static bool find_bias(Elf *elf, const struct sprof_mapping *code, uint64_t *bias)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_X) &&
            code->offset < segment.p_offset + segment.p_filesz &&
            code->offset + (code->end - code->start) > segment.p_offset) {
            *bias = code->start - code->offset + segment.p_offset - segment.p_vaddr;
            return true;
        }
    }
    return false;
}

/* `code` may be NULL. */
static struct sprof_global global_beside(const struct sprof_mapping *code, uint64_t runtime_addr)
{
    if (!code)
        return (struct sprof_global){0};
    sprof_image_reopen(code->image);
    Elf *elf = sprof_image_elf(code->image);
    uint64_t bias;
    if (!find_bias(elf, code, &bias))
        return (struct sprof_global){0};
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        uint64_t offset = runtime_addr - bias - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && offset < segment.p_memsz)
            return (struct sprof_global){code->start, runtime_addr - bias, segment.p_flags & PF_W,
                                         offset >= segment.p_filesz};
    }
    return (struct sprof_global){0};
}

struct sprof_global sprof_global_at(const struct sprof_process *process, uint64_t runtime_addr)
{
    struct sprof_global global =
        global_beside(sprof_process_previous_file(process, runtime_addr), runtime_addr);
    return global.code_addr != 0
               ? global
               : global_beside(sprof_process_next_file(process, runtime_addr), runtime_addr);
}

static bool describe_module(struct sprof_locator *locator, const struct sprof_process *process,
                            struct sprof_global global, struct sprof_attributes *attributes)
{
    uint32_t code = sprof_locate(locator, process, global.code_addr, false);
    if (code == SPROF_NO_ID)
        return false;
    attributes->values[SPROF_ATTRIBUTE_DATA_MODULE] =
        sprof_catalog_location(locator->catalog, code)->module + 1;
    return true;
}

bool sprof_describe_global(struct sprof_locator *locator, const struct sprof_process *process,
                           struct sprof_global global, struct sprof_attributes *attributes)
{
    attributes->values[SPROF_ATTRIBUTE_DATA_ADDRESS] = global.elf_addr;
    return global.code_addr == 0 || describe_module(locator, process, global, attributes);
}

/* The kernel reports no munmap, so only the data map can show that other memory has taken the place
 * of a binary. */
static bool is_still_loaded(const struct sprof_task_group *group, struct sprof_global global,
                            struct sprof_region region)
{
    const struct sprof_image *file = sprof_region_at(&group->data_map, global.code_addr).name;
    if (!file)
        return false;
    if (region.name)
        return region.name == file;
    return global.is_past_file || region.kind == SPROF_DATA_UNMAPPED;
}

static uint64_t secret;

static void draw_secret(void)
{
    if (getrandom(&secret, sizeof(secret), 0) != sizeof(secret))
        secret = sprof_clock_ns(CLOCK_MONOTONIC) ^ (uintptr_t)&secret;
}

/* One secret serves all that this process reads or records, so that those agree. It is never saved.
 */
static uint64_t scramble(uint64_t space, uint64_t address)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, draw_secret);
    const uint64_t line[] = {space, address / SPROF_CACHE_LINE_SIZE};
    uint64_t number = XXH3_64bits_withSeed(line, sizeof(line), secret) >> (64 - LINE_NUMBER_BITS);
    return SPROF_MAX(number, 1) * SPROF_CACHE_LINE_SIZE + address % SPROF_CACHE_LINE_SIZE;
}

static struct sprof_region region_at(const struct sprof_locator *locator,
                                     const struct sprof_task_group *group, uint64_t runtime_addr,
                                     uint64_t time_ns)
{
    if (runtime_addr >= KERNEL_HALF)
        return (struct sprof_region){SPROF_DATA_MAPPING, locator->kernel_image, KERNEL_HALF,
                                     runtime_addr};
    return sprof_data_look_region(&group->data_look, &group->data_map, runtime_addr, time_ns);
}

bool sprof_check_data_map(struct sprof_tasks *tasks, struct sprof_task_group *group,
                          const struct sprof_record *record)
{
    struct sprof_data_look *look = &group->data_look;
    uint64_t runtime_addr = record->sample.data_addr;
    if (!tasks->keeps_data_maps || runtime_addr == 0)
        return true;
    if (!sprof_data_look_settle(look, &group->data_map, &tasks->data_names, record->time_ns))
        return false;
    enum sprof_data_kind kind = sprof_region_at(&group->data_map, runtime_addr).kind;
    bool may_show_a_move = kind == SPROF_DATA_UNMAPPED && !look->has_moved_one;
    bool needs_confirming = kind == SPROF_DATA_MAPPING && look->has_blocks;
    bool is_of_no_binary = (may_show_a_move || needs_confirming) && runtime_addr < KERNEL_HALF &&
                           sprof_global_at(&group->process, runtime_addr).code_addr == 0;
    look->has_moved_one |= may_show_a_move && is_of_no_binary;
    return sprof_data_look_renew(look, &tasks->data_names, record->tid, record->time_ns,
                                 needs_confirming && is_of_no_binary);
}

static bool describe_address(struct sprof_locator *locator, const struct sprof_task_group *group,
                             const struct sprof_record *record, struct sprof_attributes *attributes,
                             struct sprof_sample_data *data)
{
    uint64_t runtime_addr = record->sample.data_addr;
    uint64_t *values = attributes->values;
    struct sprof_region region = region_at(locator, group, runtime_addr, record->time_ns);
    if (values[SPROF_ATTRIBUTE_ACCESS] != 0)
        data->scrambled_addr = region.shared_object
                                   ? scramble(region.shared_object, region.offset)
                                   : scramble((uint64_t)group->process.pid, runtime_addr);
    struct sprof_global global = sprof_global_at(&group->process, runtime_addr);
    if (global.code_addr != 0 && is_still_loaded(group, global, region)) {
        values[SPROF_ATTRIBUTE_DATA_KIND] =
            global.is_writable ? SPROF_DATA_GLOBAL : SPROF_DATA_MAPPING;
        data->elf_addr = global.elf_addr;
        return describe_module(locator, &group->process, global, attributes);
    }
    values[SPROF_ATTRIBUTE_DATA_KIND] = region.kind;
    if (!region.name)
        return true;
    uint32_t module = sprof_image_module(region.name, locator->catalog);
    values[SPROF_ATTRIBUTE_DATA_MODULE] = (uint64_t)module + 1;
    return module != SPROF_NO_ID;
}

bool sprof_describe_access(struct sprof_locator *locator, const struct sprof_task_group *group,
                           const struct sprof_record *record, struct sprof_attributes *attributes,
                           struct sprof_sample_data *data)
{
    const struct sprof_raw_sample *sample = &record->sample;
    attributes->values[SPROF_ATTRIBUTE_ACCESS] = sprof_access_of(sample->data_source);
    if (attributes->values[SPROF_ATTRIBUTE_ACCESS] != 0) {
        attributes->values[SPROF_ATTRIBUTE_LEVEL] = sprof_level_of(sample->data_source);
        data->latency = sample->latency;
    }
    return sample->data_addr == 0 || describe_address(locator, group, record, attributes, data);
}
