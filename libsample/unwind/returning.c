#include "unwind/returning.h"

#include "unwind/frame_state.h"

enum {
    MAX_INSTRUCTIONS = 512,
    MAX_BRANCHES = 64,
    MAX_CALLS = 4 /* within each other */
};

/* The return addresses of the calls that a path has entered. */
struct position {
    uint64_t addr;
    uint64_t returns[MAX_CALLS];
    size_t depth;
};

struct search {
    struct position branches[MAX_BRANCHES]; /* not yet taken */
    size_t branch_count;
    uint64_t taken[MAX_INSTRUCTIONS]; /* the jumps and branches so far */
    size_t taken_count;
};

static bool is_first_visit(struct search *search, uint64_t addr)
{
    for (size_t i = 0; i < search->taken_count; i++) {
        if (search->taken[i] == addr)
            return false;
    }
    search->taken[search->taken_count++] = addr;
    return true;
}

/* False where the path cannot be followed. A branch that is met again is not taken. */
static bool advance(struct search *search, struct position *at,
                    const struct sprof_effect *instruction)
{
    uint64_t addr = at->addr;
    at->addr += instruction->length;
    switch (instruction->flow) {
    case SPROF_TRANSFER_BRANCH:
        if (search->branch_count < MAX_BRANCHES && is_first_visit(search, addr)) {
            search->branches[search->branch_count++] = *at;
            at->addr = instruction->target;
        }
        return true;
    case SPROF_TRANSFER_CALL:
        if (at->depth == MAX_CALLS)
            return false;
        at->returns[at->depth++] = at->addr;
        at->addr = instruction->target;
        return at->addr != 0;
    case SPROF_TRANSFER_JUMP:
        at->addr = instruction->target;
        return at->addr != 0 && is_first_visit(search, addr);
    case SPROF_TRANSFER_RETURN:
        at->addr = at->returns[--at->depth];
        return true;
    default:
        return instruction->flow != SPROF_TRANSFER_TRAP;
    }
}

bool sprof_can_return(struct sprof_text *text, uint64_t entry)
{
    struct search search = {0};
    struct position at = {.addr = entry};
    for (int i = 0; entry != 0 && i < MAX_INSTRUCTIONS; i++) {
        struct sprof_effect instruction;
        bool is_decoded = sprof_text_decode(text, at.addr, &instruction);
        if (is_decoded && instruction.flow == SPROF_TRANSFER_RETURN && at.depth == 0)
            return true;
        if (is_decoded && advance(&search, &at, &instruction))
            continue;
        if (search.branch_count == 0)
            return false;
        at = search.branches[--search.branch_count];
    }
    return false;
}

static bool leaves_frame_alone(const struct sprof_effect *instruction)
{
    struct sprof_frame_state state = sprof_state_at_entry();
    sprof_state_apply(&state, instruction);
    return instruction->flow != SPROF_TRANSFER_CALL && instruction->flow != SPROF_TRANSFER_RETURN &&
           state.value[SPROF_REG_SP] == -SPROF_WORD &&
           state.value[SPROF_REG_FP] == SPROF_VALUE_CALLERS;
}

bool sprof_is_reached_without_frame(struct sprof_text *text, uint64_t entry, uint64_t elf_addr)
{
    struct search search = {0};
    struct position at = {.addr = entry};
    for (int i = 0; at.addr != elf_addr && i < MAX_INSTRUCTIONS; i++) {
        struct sprof_effect instruction;
        if (sprof_text_decode(text, at.addr, &instruction) && leaves_frame_alone(&instruction) &&
            advance(&search, &at, &instruction))
            continue;
        if (search.branch_count == 0)
            return false;
        at = search.branches[--search.branch_count];
    }
    return at.addr == elf_addr;
}
