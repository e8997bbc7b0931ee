#include "unwind/precise.h"

#include "unwind/lookup.h"

/* How far a thread is taken to run before the interrupt. */
enum {
    SKID_BYTES = 64,
    SKID_CALLS = 3
};

static uint64_t *register_in(uint64_t *registers, uint64_t mask, unsigned number)
{
    uint64_t bit = UINT64_C(1) << sprof_arch_sample_bits[number];
    return mask & bit ? &registers[__builtin_popcountll(mask & (bit - 1))] : NULL;
}

static bool decode_at(const struct sprof_process *process, uint64_t runtime_addr,
                      struct sprof_effect *instruction)
{
    struct sprof_table_addr code = sprof_table_addr_of(process, runtime_addr);
    return code.table &&
           sprof_text_decode(sprof_unwind_table_text(code.table), code.elf_addr, instruction);
}

void sprof_unwind_precise(struct sprof_unwinder *unwinder, const struct sprof_process *process,
                          const struct sprof_raw_sample *sample, struct sprof_frames *frames)
{
    uint64_t registers[64];
    memcpy(registers, sample->registers,
           (size_t)__builtin_popcountll(sample->register_mask) * sizeof(*registers));
    uint64_t *pc = register_in(registers, sample->register_mask, SPROF_REG_PC);
    uint64_t *sp = register_in(registers, sample->register_mask, SPROF_REG_SP);
    struct sprof_effect done;
    if (!pc || !sp || *pc != sample->ip || !decode_at(process, *pc, &done)) {
        sprof_unwind(unwinder, process, sample, frames);
        return;
    }
    struct sprof_raw_sample moved = *sample;
    moved.registers = registers;
    uint64_t next = *pc + done.length;
    if (done.flow == SPROF_TRANSFER_NEXT) {
        *pc = next;
    } else if (done.flow == SPROF_TRANSFER_CALL && moved.stack_size >= SPROF_WORD &&
               memcmp(moved.stack, &next, SPROF_WORD) == 0) {
        *sp += SPROF_WORD;
        moved.stack += SPROF_WORD;
        moved.stack_size -= SPROF_WORD;
        moved.red_zone_size += SPROF_WORD;
    } else if (done.flow == SPROF_TRANSFER_CALL || done.flow == SPROF_TRANSFER_RETURN) {
        /* A return address that has been popped is not in the copy. */
        *sp = SPROF_UNKNOWN_VALUE;
    }
    sprof_unwind(unwinder, process, &moved, frames);
    if (frames->count > 0)
        frames->items[0].runtime_addr = sample->ip;
}

struct place {
    struct sprof_table_addr code;
    struct sprof_elf_range function;
    uint64_t bias;
};

static struct place place_of(const struct sprof_process *process, uint64_t runtime_addr)
{
    struct place place = {.code = sprof_table_addr_of(process, runtime_addr)};
    place.bias = runtime_addr - place.code.elf_addr;
    if (place.code.table)
        place.function = sprof_unwind_table_function(place.code.table, place.code.elf_addr);
    return place;
}

static bool holds(const struct place *place, uint64_t runtime_addr)
{
    return runtime_addr - place->bias - place->function.start <
           place->function.end - place->function.start;
}

/* The return address of a direct call between two addresses of one function to another, or 0. */
static uint64_t find_call(const struct place *caller, uint64_t start, uint64_t end,
                          const struct place *callee)
{
    if (caller->code.table != callee->code.table)
        return 0;
    uint64_t site = sprof_text_find_call(
        sprof_unwind_table_text(caller->code.table), SPROF_MAX(start, caller->function.start),
        SPROF_MIN(end, caller->function.end), callee->function.start);
    return site ? site + caller->bias : 0;
}

/* Where the sampled function returned to, if the interrupt came just after that; or 0. */
static uint64_t find_return(const struct place *sampled, const struct place *later, bool is_return)
{
    uint64_t addr = later->code.elf_addr;
    if (is_return && sprof_text_follows(sprof_unwind_table_text(later->code.table), addr,
                                        SPROF_TRANSFER_CALL, 2, &(struct sprof_effect){0}))
        return addr + later->bias;
    return find_call(later, addr - SPROF_MIN(addr, SKID_BYTES), addr, sampled);
}

static void drop_leaves(struct sprof_frames *frames, uint32_t count)
{
    frames->count -= count;
    memmove(frames->items, frames->items + count, frames->count * sizeof(*frames->items));
}

bool sprof_rewind_chain(struct sprof_unwinder *unwinder, const struct sprof_process *process,
                        uint64_t ip, struct sprof_frames *frames)
{
    const struct sprof_user_frame leaf = frames->items[0];
    const struct place sampled = place_of(process, ip);
    const struct place later = place_of(process, leaf.runtime_addr);
    struct sprof_effect done;
    if (sampled.function.end == 0 || !decode_at(process, ip, &done))
        return true;
    bool is_call = done.flow == SPROF_TRANSFER_CALL;
    bool is_return = done.flow == SPROF_TRANSFER_RETURN;
    bool has_record = sprof_rule_of(unwinder, process, leaf)->keeps_frame_pointer;
    if (is_call && has_record && frames->count > 1 &&
        frames->items[1].runtime_addr == ip + done.length) {
        drop_leaves(frames, 1);
        return true;
    }
    if (!is_return && holds(&sampled, leaf.runtime_addr))
        return true;
    uint64_t caller = later.code.table && !is_call ? find_return(&sampled, &later, is_return) : 0;
    if (caller) {
        if (!sprof_frames_insert(frames, 1, (struct sprof_user_frame){caller, true}))
            frames->end = SPROF_STACK_LIMITED;
        return true;
    }
    if (is_return)
        return holds(&sampled, leaf.runtime_addr);
    /* A callee that has made no record, or the target of a jump, has the same chain. */
    uint64_t addr = sampled.code.elf_addr;
    if (!has_record && (is_call || find_call(&sampled, addr, addr + SKID_BYTES, &later)))
        return true;
    if (!is_call && done.target != 0 && holds(&later, done.target + sampled.bias))
        return true;
    for (uint32_t i = 1; i < frames->count && i <= SKID_CALLS; i++) {
        if (holds(&sampled, sprof_lookup_addr(frames->items[i]))) {
            drop_leaves(frames, i);
            return true;
        }
    }
    return false;
}
