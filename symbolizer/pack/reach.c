#include "pack/reach.h"

#include "code/arch.h"
#include "resolve/binary.h"

enum {
    /* So that a function and its places fit in a chunk. */
    MAX_FUNCTION_SIZE = 1 << 20
};

struct reach {
    const struct sprof_catalog *catalog;
    const struct sprof_resolver *resolver;
    struct sprof_disassembler *disassembler;
    struct sprof_map *extents;
    bool failed;
};

/* NULL for the vDSO too, whose image is in the recording already. */
static struct sprof_binary *binary_of(const struct reach *reach, uint32_t module)
{
    return sprof_catalog_module(reach->catalog, module)->kind == SPROF_MODULE_FILE
               ? sprof_resolver_binary(reach->resolver, module)
               : NULL;
}

static struct sprof_extent byte_at(uint32_t module, uint64_t offset)
{
    return (struct sprof_extent){.offset = offset, .size = 1, .module = module};
}

/* Of size 0 where there is no code. */
static struct sprof_extent extent_around(const struct reach *reach, uint32_t module,
                                         uint64_t offset)
{
    struct sprof_binary *binary = binary_of(reach, module);
    uint64_t address;
    struct sprof_range bounds;
    if (!binary || !sprof_binary_address_of(binary, offset, &address))
        return (struct sprof_extent){0};
    if (!sprof_binary_bounds(binary, address, &bounds))
        return byte_at(module, offset);
    struct sprof_extent function = {offset - (address - bounds.start), bounds.end - bounds.start,
                                    module, true};
    bool fits = function.size <= MAX_FUNCTION_SIZE &&
                sprof_binary_address_of(binary, function.offset, &address) &&
                address == bounds.start;
    return fits ? function : byte_at(module, offset);
}

static void add(struct reach *reach, struct sprof_extent extent)
{
    if (extent.size > 0 && !sprof_map_put(reach->extents, &extent, sizeof(extent), NULL))
        reach->failed = true;
}

static bool decode(const struct reach *reach, uint32_t module, uint64_t offset,
                   struct sprof_instruction *instruction)
{
    struct sprof_machine_code code;
    const struct sprof_binary *binary = binary_of(reach, module);
    if (!binary || !sprof_binary_code(binary, offset, &code) || code.machine != sprof_host_machine)
        return false;
    *instruction = sprof_disassemble(reach->disassembler, code.bytes, offset);
    return true;
}

/* Straight code may pass from one function into the next, or have no known bounds. */
static void add_straight_code(struct reach *reach, const struct sprof_link_key *link)
{
    const struct sprof_catalog *catalog = reach->catalog;
    struct sprof_location at =
        *sprof_catalog_location(catalog, sprof_catalog_edge(catalog, link->older)->to);
    const struct sprof_location *last =
        sprof_catalog_location(catalog, sprof_catalog_edge(catalog, link->edge)->from);
    struct sprof_extent first = extent_around(reach, at.module, at.offset);
    if (last->module != at.module || last->offset < first.offset + first.size)
        return;
    struct sprof_instruction instruction;
    while (at.offset < last->offset && decode(reach, at.module, at.offset, &instruction)) {
        add(reach, extent_around(reach, at.module, at.offset));
        if (!sprof_can_fall_through(&instruction))
            return;
        at.offset += instruction.size;
    }
}

static void add_place(struct reach *reach, uint32_t module, uint64_t offset)
{
    struct sprof_extent around = extent_around(reach, module, offset);
    if (around.size > 0 && !sprof_map_find(reach->extents, &around, sizeof(around)))
        add(reach, byte_at(module, offset));
}

static void add_targets(struct reach *reach, struct sprof_extent extent)
{
    struct sprof_instruction instruction;
    for (uint64_t at = extent.offset;
         at - extent.offset < extent.size && decode(reach, extent.module, at, &instruction);
         at += instruction.size) {
        if (instruction.has_target && instruction.target - extent.offset >= extent.size)
            add_place(reach, extent.module, instruction.target);
    }
}

bool sprof_find_reach(const struct sprof_catalog *catalog, const struct sprof_resolver *resolver,
                      const struct sprof_links *links, struct sprof_map *extents)
{
    struct reach reach = {catalog, resolver, sprof_disassembler_new(), extents, false};
    if (!reach.disassembler)
        return false;
    for (uint32_t id = 0; id < sprof_catalog_count(catalog, SPROF_LOCATIONS); id++) {
        const struct sprof_location *location = sprof_catalog_location(catalog, id);
        add(&reach,
            extent_around(&reach, location->module, location->offset - location->is_return));
    }
    for (size_t i = 0; i < sprof_map_count(&links->all); i++) {
        const struct sprof_link_key *link = sprof_map_key(sprof_map_at(&links->all, i));
        if (link->older != SPROF_NO_ID)
            add_straight_code(&reach, link);
    }
    size_t hit_count = sprof_map_count(extents);
    for (size_t i = 0; i < hit_count; i++)
        add_targets(&reach, *(const struct sprof_extent *)sprof_map_key(sprof_map_at(extents, i)));
    sprof_disassembler_free(reach.disassembler);
    return !reach.failed;
}
