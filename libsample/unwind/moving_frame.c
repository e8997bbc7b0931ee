#include "unwind/moving_frame.h"

#include "unwind/frame_state.h"

enum {
    LONGEST_PROLOGUE = 48,
    /* With less, the frame could have moved past several places that look alike. */
    LEAST_ALIGNMENT = 256
};

/* It stores CFA + `saved` at ((CFA + `depth`) & `mask`) + `slot`. */
struct prologue {
    struct sprof_frame_state state;
    int32_t depth;
    int32_t mask;
    int64_t slot;
    int32_t saved;
};

static bool read_prologue(struct sprof_text *text, uint64_t addr, struct prologue *prologue)
{
    *prologue = (struct prologue){.state = sprof_state_at_entry()};
    const int32_t *value = prologue->state.value;
    struct sprof_effect next;
    for (int i = 0; i < LONGEST_PROLOGUE; i++, addr += next.length) {
        if (!sprof_text_decode(text, addr, &next) || next.flow > SPROF_TRANSFER_PADDING)
            return false;
        bool is_to_sp = next.to == SPROF_REG_SP;
        if (!prologue->mask) {
            prologue->depth = value[SPROF_REG_SP];
            prologue->mask = is_to_sp && next.operation == SPROF_OP_MASK ? next.number : 0;
        } else if (is_to_sp && next.operation == SPROF_OP_ADD && next.from == SPROF_REG_SP) {
            prologue->slot += next.number;
        } else if (is_to_sp && next.operation == SPROF_OP_STORE && next.from != SPROF_NO_REGISTER &&
                   sprof_value_is_address(value[next.from])) {
            prologue->slot += next.number;
            prologue->saved = value[next.from];
            return sprof_value_is_address(prologue->depth) && prologue->mask <= -LEAST_ALIGNMENT;
        } else if (next.written >> SPROF_REG_SP & 1) {
            return false;
        }
        sprof_state_apply(&prologue->state, &next);
    }
    return false;
}

bool sprof_moving_frame_rule(struct sprof_text *text, uint64_t entry,
                             const struct sprof_span *stack, uint64_t sp, struct sprof_rule *rule)
{
    struct prologue prologue;
    if (!read_prologue(text, entry, &prologue))
        return false;
    uint64_t mask = (uint64_t)(int64_t)prologue.mask;
    uint64_t base = (sprof_displace(sp, -prologue.slot) + ~mask) & mask;
    uint64_t word;
    if (!sprof_span_word(stack, sprof_displace(base, prologue.slot), &word))
        return false;
    uint64_t cfa = sprof_displace(word, -prologue.saved);
    if ((sprof_displace(cfa, prologue.depth) & mask) != base || cfa - sp > INT32_MAX / 2)
        return false;
    for (size_t i = 0; i < SPROF_REG_PC; i++)
        prologue.state.value[i] = SPROF_VALUE_UNKNOWN;
    prologue.state.value[SPROF_REG_SP] = -(int32_t)(cfa - sp);
    *rule = sprof_state_rule(&prologue.state);
    return true;
}
