#include "unwind/fiber.h"

enum {
    STACK_ALIGNMENT = 16,
    /* The rule of whatever lies before a planted address may lead one step further. */
    MAX_FRAMES_PAST_ENTRY = 2
};

bool sprof_is_planted(struct sprof_unwinder *unwinder, const struct sprof_process *process,
                      struct sprof_user_frame frame)
{
    uint64_t addr = frame.runtime_addr;
    if (!frame.is_return)
        return false;
    struct sprof_recent_return *recent =
        &unwinder->returns[sprof_hash_slot(addr, SPROF_RECENT_RETURN_BITS)];
    if (recent->runtime_addr == addr && recent->maps_version == process->maps_version)
        return recent->is_planted;
    struct sprof_table_addr code = sprof_table_addr_of(process, addr);
    bool is_planted = code.table && sprof_unwind_table_follows_no_call(code.table, code.elf_addr);
    *recent = (struct sprof_recent_return){addr, process->maps_version, is_planted};
    return is_planted;
}

static bool has_known_return_slot(const struct sprof_walk *walk, struct sprof_user_frame frame)
{
    const struct sprof_rule *rule = sprof_rule_of(walk->unwinder, walk->process, frame);
    return rule->kind == SPROF_RULE_OFFSETS || rule->keeps_frame_pointer;
}

/* Go's runtime also makes up calls, but from the middle of a function. */
static bool may_start_code(const struct sprof_walk *walk, uint64_t addr)
{
    const struct sprof_rule *rule =
        sprof_rule_of(walk->unwinder, walk->process, (struct sprof_user_frame){addr, false});
    return rule->kind != SPROF_RULE_OFFSETS ||
           (rule->cfa_register == SPROF_REG_SP && rule->cfa_offset <= SPROF_WORD);
}

/* Wrong CFI finds a 0 too. Mostly it leaves out what a function pushes, which at a call shows in
 * the frame's alignment. */
static bool returns_to_zero(const struct sprof_walk *walk)
{
    const uint64_t *value = walk->registers.value;
    return value[SPROF_REG_PC] == 0 && value[SPROF_REG_SP] % STACK_ALIGNMENT == 0 &&
           (walk->frame.is_return || walk->rule->keeps_frame_pointer) &&
           has_known_return_slot(walk, walk->frame);
}

bool sprof_end_at_fiber_entry(struct sprof_walk *walk)
{
    struct sprof_frames *frames = walk->frames;
    uint32_t first = SPROF_MAX(frames->count, MAX_FRAMES_PAST_ENTRY + 1U) - MAX_FRAMES_PAST_ENTRY;
    for (uint32_t i = first; i < frames->count; i++) {
        if (sprof_is_planted(walk->unwinder, walk->process, frames->items[i]) &&
            may_start_code(walk, frames->items[i].runtime_addr) &&
            has_known_return_slot(walk, frames->items[i - 1])) {
            frames->count = i;
            return true;
        }
    }
    return returns_to_zero(walk);
}
