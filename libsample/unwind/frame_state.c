#include "unwind/frame_state.h"

enum {
    MAX_FRAME_SIZE = 1 << 30
};

struct sprof_frame_state sprof_state_at_entry(void)
{
    struct sprof_frame_state state = {0};
    for (size_t i = 0; i < SPROF_REG_PC; i++)
        state.value[i] = SPROF_VALUE_UNKNOWN;
    for (size_t i = 0; i < SPROF_CALLEE_SAVED_COUNT; i++)
        state.value[sprof_arch_callee_saved[i]] = SPROF_VALUE_CALLERS;
    state.value[SPROF_REG_SP] = -SPROF_WORD;
    return state;
}

static int32_t address_at(const struct sprof_frame_state *state, uint8_t base, int32_t offset)
{
    if (base == SPROF_NO_REGISTER || !sprof_value_is_address(state->value[base]))
        return SPROF_VALUE_UNKNOWN;
    int64_t sum = (int64_t)state->value[base] + offset;
    return sum > -MAX_FRAME_SIZE && sum < MAX_FRAME_SIZE ? (int32_t)sum : SPROF_VALUE_UNKNOWN;
}

static void store(struct sprof_frame_state *state, int32_t address, uint8_t from)
{
    bool can_be_slot =
        address < 0 && address >= INT16_MIN * SPROF_WORD && address % SPROF_WORD == 0;
    for (size_t i = 0; i < SPROF_CALLEE_SAVED_COUNT; i++) {
        if (state->slot[i] == address)
            state->slot[i] = 0;
        if (can_be_slot && !state->slot[i] && from == sprof_arch_callee_saved[i] &&
            state->value[from] == SPROF_VALUE_CALLERS)
            state->slot[i] = address;
    }
}

static int32_t load(struct sprof_frame_state *state, int32_t address, uint8_t to, bool is_pop)
{
    for (size_t i = 0; i < SPROF_CALLEE_SAVED_COUNT; i++) {
        if (address == 0 || state->slot[i] != address || to != sprof_arch_callee_saved[i])
            continue;
        if (is_pop)
            state->slot[i] = 0;
        return SPROF_VALUE_CALLERS;
    }
    return SPROF_VALUE_UNKNOWN;
}

static uint32_t registers_lost_in_call(void)
{
    uint32_t kept = 1U << SPROF_REG_SP;
    for (size_t i = 0; i < SPROF_CALLEE_SAVED_COUNT; i++)
        kept |= 1U << sprof_arch_callee_saved[i];
    return ~kept;
}

static void forget(struct sprof_frame_state *state, uint32_t registers)
{
    for (size_t i = 0; i < SPROF_REG_PC; i++) {
        if (registers >> i & 1)
            state->value[i] = SPROF_VALUE_UNKNOWN;
    }
}

void sprof_state_apply(struct sprof_frame_state *state, const struct sprof_effect *instruction)
{
    int32_t *sp = &state->value[SPROF_REG_SP];
    int32_t result = SPROF_VALUE_UNKNOWN;
    switch (instruction->operation) {
    case SPROF_OP_PUSH:
        *sp = address_at(state, SPROF_REG_SP, -SPROF_WORD);
        store(state, *sp, instruction->from);
        return;
    case SPROF_OP_STORE:
        store(state, address_at(state, instruction->to, instruction->number), instruction->from);
        return;
    case SPROF_OP_LEAVE:
    case SPROF_OP_POP:
        if (instruction->operation == SPROF_OP_LEAVE)
            *sp = address_at(state, SPROF_REG_FP, 0);
        result = load(state, *sp, instruction->to, true);
        *sp = address_at(state, SPROF_REG_SP, SPROF_WORD);
        break;
    case SPROF_OP_ADD:
        result = address_at(state, instruction->from, instruction->number);
        break;
    case SPROF_OP_LOAD:
        result = load(state, address_at(state, instruction->from, instruction->number),
                      instruction->to, false);
        break;
    default:
        forget(state, instruction->flow == SPROF_TRANSFER_CALL ? registers_lost_in_call()
                                                               : instruction->written);
        return;
    }
    if (instruction->to != SPROF_NO_REGISTER)
        state->value[instruction->to] = result;
}

bool sprof_state_merge(struct sprof_frame_state *state, const struct sprof_frame_state *other)
{
    const struct sprof_frame_state before = *state;
    for (size_t i = 0; i < SPROF_REG_PC; i++) {
        if (state->value[i] != other->value[i])
            state->value[i] = SPROF_VALUE_UNKNOWN;
    }
    for (size_t i = 0; i < SPROF_CALLEE_SAVED_COUNT; i++) {
        if (state->slot[i] != other->slot[i])
            state->slot[i] = 0;
    }
    return memcmp(&before, state, sizeof(before)) != 0;
}

bool sprof_state_is_restored(const struct sprof_frame_state *state)
{
    for (size_t i = 0; i < SPROF_CALLEE_SAVED_COUNT; i++) {
        if (state->value[sprof_arch_callee_saved[i]] != SPROF_VALUE_CALLERS)
            return false;
    }
    return state->value[SPROF_REG_SP] == -SPROF_WORD;
}

/* One that survives a call is better than one that only a leaf can use. */
static uint8_t choose_base(const struct sprof_frame_state *state)
{
    if (sprof_value_is_address(state->value[SPROF_REG_SP]))
        return SPROF_REG_SP;
    uint8_t base = SPROF_NO_REGISTER;
    for (size_t i = 0; i < SPROF_REG_PC; i++) {
        if (!sprof_value_is_address(state->value[i]))
            continue;
        if (!(registers_lost_in_call() >> i & 1))
            return (uint8_t)i;
        base = (uint8_t)i;
    }
    return base;
}

struct sprof_rule sprof_state_rule(const struct sprof_frame_state *state)
{
    struct sprof_rule rule = {.kind = SPROF_RULE_OFFSETS, .return_offset = -SPROF_WORD};
    for (size_t i = 0; i < SPROF_CALLEE_SAVED_COUNT; i++) {
        uint8_t number = sprof_arch_callee_saved[i];
        if (!state->slot[i] || state->value[number] == SPROF_VALUE_CALLERS)
            continue;
        rule.saved[rule.saved_count].words = (int16_t)(state->slot[i] / SPROF_WORD);
        rule.saved[rule.saved_count++].number = number;
        if (number == SPROF_REG_FP && state->slot[i] == -2 * SPROF_WORD)
            rule.keeps_frame_pointer = state->value[number] == state->slot[i];
    }
    rule.cfa_register = rule.keeps_frame_pointer ? SPROF_REG_FP : choose_base(state);
    if (rule.cfa_register == SPROF_NO_REGISTER)
        return (struct sprof_rule){.kind = SPROF_RULE_NO_CFI};
    rule.cfa_offset = -state->value[rule.cfa_register];
    return rule;
}
