#include "unwind/go_switch.h"

#include "unwind/frame_pointer.h"

/* In older Go the switching function has no frame record, so the chain passes over its caller.
 * That is the function which the next frame called, if it calls the switching one. Of several such
 * calls none can be chosen, so its entry stands for them. */
static bool find_skipped_frame(const struct sprof_walk *walk, struct sprof_user_frame switcher,
                               struct sprof_user_frame next, struct sprof_user_frame *skipped)
{
    struct sprof_table_addr code = sprof_table_addr_of(walk->process, switcher.runtime_addr);
    if (!code.table)
        return false;
    uint64_t bias = switcher.runtime_addr - code.elf_addr;
    struct sprof_text *text = sprof_unwind_table_text(code.table);
    uint64_t entry = sprof_text_callee(text, next.runtime_addr - bias);
    struct sprof_elf_range caller = sprof_unwind_table_function(code.table, entry);
    uint64_t callee = sprof_unwind_table_function(code.table, code.elf_addr).start;
    uint64_t site = sprof_text_find_call(text, caller.start, caller.end, callee);
    if (entry == 0 || caller.start != entry || site == 0)
        return false;
    bool is_only_site = sprof_text_find_call(text, site, caller.end, callee) == 0;
    *skipped = (struct sprof_user_frame){bias + (is_only_site ? site : entry), is_only_site};
    return true;
}

enum sprof_stack_end sprof_cross_go_switch(struct sprof_walk *walk)
{
    const struct sprof_rule *rule = walk->rule;
    const struct sprof_user_frame switcher = walk->frame;
    struct sprof_frames *frames = walk->frames;
    const uint32_t count = frames->count;
    if (!rule->keeps_frame_pointer || !switcher.is_return)
        return SPROF_STACK_CUT_INVALID;
    enum sprof_stack_end end = sprof_follow_kernel_chain(walk);
    if (frames->count == count)
        return end == SPROF_STACK_LIMITED ? end : SPROF_STACK_CUT_INVALID;
    if (rule->saved_count > 0)
        return end;

    struct sprof_user_frame skipped;
    if (!find_skipped_frame(walk, switcher, frames->items[count], &skipped)) {
        frames->count = count;
        walk->frame = switcher;
        walk->rule = rule;
        return SPROF_STACK_CUT_INVALID;
    }
    return sprof_frames_insert(frames, count, skipped) ? end : SPROF_STACK_LIMITED;
}
