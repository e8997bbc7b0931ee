#include "code/code.h"

#include <string.h>

#include "code/arch.h"
#include "resolve/binary.h"

/* A file without a build id cannot show that it is not the one that another machine ran. */
static bool is_foreign_profile(const struct sprof_profile *profile)
{
    for (size_t i = 0; i < profile->recordings.count; i++) {
        const char *arch =
            sprof_run_property(&profile->recordings.items[i].run, SPROF_PROPERTY_ARCH);
        if (!arch || strcmp(arch, sprof_host_arch) == 0)
            return false;
    }
    return true;
}

struct sprof_code sprof_code_empty(struct sprof_profile *profile)
{
    struct sprof_disassembler *disassembler = sprof_disassembler_new();
    return (struct sprof_code){.profile = profile,
                               .disassembler = disassembler,
                               .routines = SPROF_MAP_OF(struct sprof_routine),
                               .is_foreign_profile = is_foreign_profile(profile),
                               .failed = !disassembler};
}

void sprof_code_clear(struct sprof_code *code)
{
    for (size_t i = 0; i < sprof_map_count(&code->routines); i++) {
        struct sprof_routine *routine = sprof_map_at(&code->routines, i);
        sprof_vec_free(&routine->instructions);
    }
    sprof_map_clear(&code->routines);
    sprof_disassembler_free(code->disassembler);
    code->disassembler = NULL;
}

bool sprof_code_bytes(struct sprof_code *code, uint32_t module, uint64_t offset,
                      struct sprof_machine_code *found)
{
    const struct sprof_binary *binary = sprof_resolver_binary(code->profile->resolver, module);
    if (code->failed || !binary || !sprof_binary_code(binary, offset, found))
        return false;
    bool is_foreign = code->is_foreign_profile || found->machine != sprof_host_machine;
    code->saw_foreign_code |= is_foreign;
    return !is_foreign;
}

bool sprof_code_decode(struct sprof_code *code, uint32_t module, uint64_t offset,
                       struct sprof_instruction *instruction)
{
    struct sprof_machine_code found;
    if (!sprof_code_bytes(code, module, offset, &found))
        return false;
    *instruction = sprof_disassemble(code->disassembler, found.bytes, offset);
    return true;
}

struct sprof_instruction_text sprof_code_text(struct sprof_code *code, uint32_t module,
                                              uint64_t offset)
{
    struct sprof_machine_code found;
    if (!sprof_code_bytes(code, module, offset, &found))
        return (struct sprof_instruction_text){""};
    return sprof_disassemble_text(code->disassembler, found.bytes, found.elf_addr);
}

const struct sprof_instruction *sprof_routine_instruction(const struct sprof_routine *routine,
                                                          uint64_t offset)
{
    size_t count = sprof_vec_count_up_to(&routine->instructions, offset, offset);
    const struct sprof_instruction *items = routine->instructions.items;
    return count > 0 && items[count - 1].offset == offset ? &items[count - 1] : NULL;
}

uint64_t sprof_code_call_before(struct sprof_code *code, uint32_t module, uint64_t offset)
{
    const struct sprof_routine *routine = sprof_code_routine(code, module, offset - 1);
    size_t count = routine ? sprof_vec_count_up_to(&routine->instructions, offset, offset - 1) : 0;
    return count > 0 ? routine->instructions.items[count - 1].offset : offset - 1;
}

const struct sprof_instruction *sprof_code_instruction_of(struct sprof_code *code,
                                                          const struct sprof_location *location,
                                                          const struct sprof_routine **routine)
{
    uint64_t offset = location->is_return
                          ? sprof_code_call_before(code, location->module, location->offset)
                          : location->offset;
    *routine = sprof_code_routine(code, location->module, offset);
    return *routine ? sprof_routine_instruction(*routine, offset) : NULL;
}

static void split(struct sprof_routine *routine, uint64_t offset)
{
    const struct sprof_instruction *found = sprof_routine_instruction(routine, offset);
    if (found)
        routine->instructions.items[found - routine->instructions.items].starts_block = true;
}

static void find_blocks(struct sprof_routine *routine)
{
    bool ended = true;
    bool is_unreached = false;
    for (size_t i = 0; i < routine->instructions.count; i++) {
        struct sprof_instruction *instruction = &routine->instructions.items[i];
        /* What follows the padding after a jump can only be reached by another jump. */
        instruction->starts_block |= ended || (is_unreached && !instruction->is_padding);
        ended = instruction->flow >= SPROF_FLOW_CONDITIONAL;
        is_unreached = instruction->is_padding ? is_unreached
                                               : !sprof_can_fall_through(instruction) &&
                                                     instruction->flow != SPROF_FLOW_CALL;
        if (instruction->has_target)
            split(routine, instruction->target);
    }
}

static void disassemble(struct sprof_code *code, struct sprof_routine *routine, uint64_t offset,
                        uint64_t size)
{
    struct sprof_machine_code found;
    if (!sprof_code_bytes(code, routine->module, offset, &found))
        return;
    found.bytes.left = SPROF_MIN(found.bytes.left, size);
    while (found.bytes.left > 0 && !code->failed) {
        struct sprof_instruction next = sprof_disassemble(code->disassembler, found.bytes, offset);
        code->failed = !sprof_vec_push(&routine->instructions, next);
        sprof_cursor_bytes(&found.bytes, next.size);
        offset += next.size;
    }
    find_blocks(routine);
}

static struct sprof_routine *routine_at(struct sprof_code *code, uint32_t module, uint64_t offset)
{
    struct sprof_machine_code found;
    struct sprof_range bounds;
    if (!sprof_code_bytes(code, module, offset, &found) ||
        !sprof_binary_bounds(sprof_resolver_binary(code->profile->resolver, module), found.elf_addr,
                             &bounds))
        return NULL;
    uint64_t key[] = {module, bounds.start, bounds.end};
    bool added;
    struct sprof_routine *routine = sprof_map_put(&code->routines, key, sizeof(key), &added);
    code->failed |= !routine;
    if (routine && added) {
        routine->module = module;
        routine->offset_to_address = found.elf_addr - offset;
        disassemble(code, routine, bounds.start - routine->offset_to_address,
                    bounds.end - bounds.start);
    }
    return routine && routine->instructions.count > 0 ? routine : NULL;
}

const struct sprof_routine *sprof_code_routine(struct sprof_code *code, uint32_t module,
                                               uint64_t offset)
{
    return routine_at(code, module, offset);
}

void sprof_code_split(struct sprof_code *code, uint32_t module, uint64_t offset)
{
    struct sprof_routine *routine = routine_at(code, module, offset);
    if (routine)
        split(routine, offset);
}

bool sprof_code_block(struct sprof_code *code, uint32_t module, uint64_t offset,
                      struct sprof_block *block)
{
    const struct sprof_routine *routine = routine_at(code, module, offset);
    const struct sprof_instruction *at =
        routine ? sprof_routine_instruction(routine, offset) : NULL;
    if (!at)
        return false;
    *block = (struct sprof_block){routine, at, at};
    while (!block->first->starts_block)
        block->first--;
    const struct sprof_instruction *end = routine->instructions.items + routine->instructions.count;
    while (block->last + 1 < end && !block->last[1].starts_block)
        block->last++;
    return true;
}
