#include "unwind/go_switch.h"

#include "unwind/frame_pointer.h"

enum {
    MAX_CLOSURES = 32, /* of one function */
    MAX_SWITCH_FRAME = 128
};

/* The compiler names a closure after the function that holds it, and puts it after that. Gives that
 * function's entry, or 0. */
static uint64_t holder_of_closure(const struct sprof_go_table *table, uint64_t elf_addr)
{
    struct sprof_go_function closure;
    if (!sprof_go_function_at(table, elf_addr, &closure))
        return 0;
    const char *suffix = strrchr(closure.name, '.');
    if (!suffix || strncmp(suffix, ".func", strlen(".func")) != 0)
        return 0;
    size_t length = (size_t)(suffix - closure.name);
    struct sprof_go_function before = closure;
    for (int i = 0; i < MAX_CLOSURES && sprof_go_function_at(table, before.start - 1, &before);
         i++) {
        if (strlen(before.name) == length && memcmp(before.name, closure.name, length) == 0)
            return before.start;
    }
    return 0;
}

/* The chain passes over the caller of a function that has no frame record. That is the function
 * which the next frame called, or the one whose closure was run, if it calls the frameless one. Of
 * several such calls none can be chosen, so its entry stands for them. */
static bool find_skipped_frame(const struct sprof_walk *walk, struct sprof_user_frame next,
                               struct sprof_user_frame *skipped)
{
    const struct sprof_frames *frames = walk->frames;
    uint64_t addr = sprof_lookup_addr(walk->frame);
    struct sprof_table_addr code = sprof_table_addr_of(walk->process, addr);
    if (!code.table)
        return false;
    uint64_t bias = addr - code.elf_addr;
    struct sprof_text *text = sprof_unwind_table_text(code.table);
    uint64_t entry = sprof_text_callee(text, next.runtime_addr - bias);
    if (entry == 0 && walk->rule->kind == SPROF_RULE_SWITCHED && walk->frame.is_return)
        entry = holder_of_closure(sprof_unwind_table_go(code.table),
                                  sprof_lookup_addr(frames->items[frames->count - 2]) - bias);
    struct sprof_elf_range caller = sprof_unwind_table_function(code.table, entry);
    uint64_t callee = sprof_unwind_table_function(code.table, code.elf_addr).start;
    uint64_t site = sprof_text_find_call(text, caller.start, caller.end, callee);
    if (entry == 0 || caller.start != entry || site == 0 ||
        !sprof_rule_of_caller(walk, bias + site)->keeps_frame_pointer)
        return false;
    bool is_only_site = sprof_text_find_call(text, site, caller.end, callee) == 0;
    *skipped = (struct sprof_user_frame){bias + (is_only_site ? site : entry), is_only_site};
    return true;
}

static bool calls_last_frame(const struct sprof_walk *walk, struct sprof_user_frame next)
{
    struct sprof_table_addr code = sprof_table_addr_of(walk->process, walk->frame.runtime_addr);
    uint64_t callee = sprof_callee_of(walk->process, next.runtime_addr);
    return code.table && callee - walk->frame.runtime_addr + code.elf_addr ==
                             sprof_unwind_table_function(code.table, code.elf_addr).start;
}

/* A leaf may be making its record, or be done with it. */
static bool has_record(const struct sprof_walk *walk, struct sprof_user_frame next)
{
    return walk->rule->keeps_frame_pointer && walk->rule->saved_count > 0 &&
           (walk->frame.is_return || calls_last_frame(walk, next));
}

static bool leaves_frame_pointer_alone(const struct sprof_rule *rule)
{
    if (rule->kind == SPROF_RULE_SWITCHED)
        return rule->keeps_frame_pointer;
    return rule->kind == SPROF_RULE_OFFSETS && rule->cfa_register == SPROF_REG_SP &&
           rule->cfa_offset == SPROF_WORD;
}

static enum sprof_stack_end add_from_chain(struct sprof_walk *walk, struct sprof_user_frame next)
{
    if (has_record(walk, next))
        return sprof_walk_add(walk, next);
    struct sprof_user_frame skipped;
    if (!leaves_frame_pointer_alone(walk->rule) || !find_skipped_frame(walk, next, &skipped))
        return SPROF_STACK_CUT_INVALID;
    enum sprof_stack_end end = sprof_walk_add(walk, skipped);
    return end == SPROF_STEPPED ? sprof_walk_add(walk, next) : end;
}

bool sprof_go_has_not_switched(const struct sprof_walk *walk)
{
    const uint64_t *value = walk->registers.value;
    struct sprof_frame_record record;
    return value[SPROF_REG_FP] - value[SPROF_REG_SP] < MAX_SWITCH_FRAME &&
           sprof_read_frame_record(walk, value[SPROF_REG_FP], &record) &&
           has_record(walk, sprof_return_frame(record.return_addr));
}

/* Its name is "" outside Go. */
static struct sprof_go_function function_at(struct sprof_table_addr code)
{
    struct sprof_go_function function;
    return code.table &&
                   sprof_go_function_at(sprof_unwind_table_go(code.table), code.elf_addr, &function)
               ? function
               : (struct sprof_go_function){.name = ""};
}

static const char *name_of(const struct sprof_walk *walk, struct sprof_user_frame frame)
{
    return function_at(sprof_table_addr_of(walk->process, sprof_lookup_addr(frame))).name;
}

/* A goroutine that is preempted at the check of its stack is given up, and the scheduler goes on
 * below morestack as it does below mcall. Newer Go inlines gopreempt_m. */
static bool has_left_goroutine(const struct sprof_walk *walk)
{
    const struct sprof_frames *frames = walk->frames;
    if (frames->count < 3 || strcmp(name_of(walk, walk->frame), "runtime.morestack") != 0)
        return false;
    const char *callee = name_of(walk, frames->items[frames->count - 3]); /* of newstack */
    return strcmp(callee, "runtime.gopreempt_m") == 0 ||
           strcmp(callee, "runtime.goschedImpl") == 0 || strcmp(callee, "runtime.preemptPark") == 0;
}

/* Where the assembler has given crosscall2 a frame record, that holds a second one, with data in
 * place of a return address. */
static bool has_two_records(const struct sprof_walk *walk)
{
    struct sprof_table_addr code =
        sprof_table_addr_of(walk->process, sprof_lookup_addr(walk->frame));
    struct sprof_go_function function = function_at(code);
    struct sprof_effect first;
    return strcmp(function.name, "crosscall2") == 0 &&
           sprof_text_decode(sprof_unwind_table_text(code.table), function.start, &first) &&
           first.operation == SPROF_OP_PUSH;
}

enum sprof_stack_end sprof_cross_go_switch(struct sprof_walk *walk)
{
    const struct sprof_raw_sample *sample = walk->sample;
    size_t index;
    if (has_left_goroutine(walk))
        return SPROF_STACK_WHOLE;
    if (!walk->rule->keeps_frame_pointer || !sprof_find_in_chain(walk, &index))
        return SPROF_STACK_CUT_INVALID;
    for (; index < sample->callchain_count; index++) {
        bool leaves_switch = walk->rule->kind == SPROF_RULE_SWITCHED;
        enum sprof_stack_end end =
            add_from_chain(walk, sprof_return_frame(sample->callchain[index]));
        if (end != SPROF_STEPPED)
            return end;
        index += leaves_switch && has_two_records(walk);
    }
    return SPROF_STACK_CUT_COPY;
}
