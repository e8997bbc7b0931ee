#include "field/body.h"

#include <dwarf.h>

enum {
    MAX_STEPS = 1 << 18,
    MAX_SWEEPS = 8 /* after which every step is taken to matter */
};

uint32_t sprof_step_from(const struct sprof_body *body, uint64_t address)
{
    return address ? (uint32_t)sprof_vec_count_up_to(&body->steps, address, address - 1) : 0;
}

static uint32_t step_at(const struct sprof_body *body, uint64_t address)
{
    uint32_t found = sprof_step_from(body, address);
    return found < body->steps.count && body->steps.items[found].address == address ? found
                                                                                    : SPROF_NO_ID;
}

static bool decode_range(struct sprof_body *body, struct sprof_cursor code, uint64_t address,
                         struct sprof_disassembler *disassembler)
{
    while (code.left > 0 && body->steps.count < MAX_STEPS) {
        struct sprof_body_step step = {.address = address,
                                       .effect = sprof_effect_of(code, address)};
        /* Decoding takes much of the time, so only some are decoded twice. */
        step.instruction.size = step.effect.plain_length;
        if (step.instruction.size == 0)
            step.instruction = sprof_disassemble(disassembler, code, address);
        sprof_cursor_bytes(&code, step.instruction.size);
        address += step.instruction.size;
        if (!sprof_vec_push(&body->steps, step))
            return false;
    }
    return true;
}

static int by_address(const void *left, const void *right)
{
    const struct sprof_body_step *a = left;
    const struct sprof_body_step *b = right;
    return SPROF_COMPARE(a->address, b->address);
}

static void link_steps(struct sprof_body *body)
{
    for (size_t i = 0; i < body->steps.count; i++) {
        struct sprof_body_step *step = &body->steps.items[i];
        const struct sprof_instruction *instruction = &step->instruction;
        bool is_next =
            i + 1 < body->steps.count && step[1].address == step->address + instruction->size;
        step->falls_through = is_next && (sprof_can_fall_through(instruction) ||
                                          instruction->flow == SPROF_FLOW_CALL);
        step->target = instruction->has_target && instruction->flow != SPROF_FLOW_CALL
                           ? step_at(body, instruction->target)
                           : SPROF_NO_ID;
        if (step->target != SPROF_NO_ID)
            body->steps.items[step->target].is_target = true;
    }
}

bool sprof_body_decode(struct sprof_body *body, const struct sprof_binary *binary,
                       uint64_t offset_to_address, const struct sprof_ranges *ranges,
                       struct sprof_disassembler *disassembler)
{
    for (size_t i = 0; i < ranges->all.count; i++) {
        const struct sprof_range *range = &ranges->all.items[i];
        struct sprof_machine_code code;
        if (!sprof_binary_code(binary, range->start - offset_to_address, &code) ||
            code.elf_addr != range->start)
            continue;
        code.bytes.left = SPROF_MIN(code.bytes.left, range->end - range->start);
        /* Few instructions are shorter, and growing would copy the rest. */
        if (!sprof_vec_reserve(&body->steps,
                               body->steps.count + SPROF_MIN(code.bytes.left / 3, MAX_STEPS)) ||
            !decode_range(body, code.bytes, range->start, disassembler))
            return false;
    }
    if (ranges->all.count > 1)
        sprof_vec_sort(&body->steps, by_address);
    body->entry = ranges->all.count > 0 ? step_at(body, ranges->all.items[0].start) : SPROF_NO_ID;
    if (body->entry == SPROF_NO_ID || body->steps.count == MAX_STEPS)
        body->steps.count = 0;
    link_steps(body);
    return true;
}

static bool leads_to_what_matters(const struct sprof_body *body, const struct sprof_body_step *step)
{
    return step->is_asked || (step->falls_through && step[1].matters) ||
           (step->target != SPROF_NO_ID && body->steps.items[step->target].matters) ||
           (step->instruction.flow == SPROF_FLOW_JUMP && !step->instruction.has_target);
}

void sprof_body_find_what_matters(struct sprof_body *body)
{
    bool has_changed = true;
    for (unsigned sweeps = 0; has_changed; sweeps++) {
        has_changed = false;
        for (size_t i = body->steps.count; i-- > 0;) {
            struct sprof_body_step *step = &body->steps.items[i];
            if (!step->matters && (sweeps == MAX_SWEEPS || leads_to_what_matters(body, step)))
                step->matters = has_changed = true;
        }
    }
}

void sprof_body_find_orphans(struct sprof_body *body)
{
    bool is_reached = false;
    for (size_t i = 0; i < body->steps.count; i++) {
        struct sprof_body_step *step = &body->steps.items[i];
        if (step->callee.addr && dwarf_hasattr_integrate(&step->callee, DW_AT_noreturn))
            step->falls_through = false;
        is_reached |= step->is_target || i == body->entry;
        step->is_orphan = !is_reached && !step->instruction.is_padding;
        is_reached = (is_reached || step->is_orphan) && step->falls_through;
    }
}

void sprof_body_clear(struct sprof_body *body)
{
    sprof_vec_free(&body->steps);
    sprof_vec_free(&body->declarations);
    sprof_vec_free(&body->locals);
    *body = (struct sprof_body){0};
}
