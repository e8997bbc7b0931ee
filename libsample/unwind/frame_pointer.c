#include "unwind/frame_pointer.h"

#include "unwind/fiber.h"
#include "unwind/runtimes.h"

enum {
    STACK_ALIGNMENT = 16
};

static bool may_return_to_record_owner(const struct sprof_walk *walk, uint64_t word)
{
    /* Most words are data, which must not crowd the cache of rules. */
    if (!sprof_process_mapping(walk->process, sprof_lookup_addr(sprof_return_frame(word))))
        return false;
    const struct sprof_rule *rule = sprof_rule_of_caller(walk, word);
    return rule->keeps_frame_pointer || rule->kind != SPROF_RULE_OFFSETS;
}

static bool is_generated(const struct sprof_rule *rule)
{
    return rule->kind == SPROF_RULE_JIT || rule->kind == SPROF_RULE_V8_BUILTIN;
}

static bool is_in_runtime(const struct sprof_walk *walk, enum sprof_virtual_machine runtime)
{
    return is_generated(walk->rule) && walk->runtime == runtime;
}

/* Until a function has its record, and once it has left it, the top of the stack is its return
 * address, or else the frame pointer and then that. Anything else there is stale. Gives 0 for
 * neither. */
static uint64_t slot_of_bare_return(const struct sprof_walk *walk)
{
    uint64_t sp = walk->registers.value[SPROF_REG_SP];
    struct sprof_frame_record top;
    if (!sprof_read_frame_record(walk, sp, &top))
        return sp;
    bool has_pushed = top.caller_fp == walk->registers.value[SPROF_REG_FP];
    uint64_t slot = has_pushed ? sp + SPROF_WORD : sp;
    const struct sprof_rule *caller =
        sprof_rule_of_caller(walk, has_pushed ? top.return_addr : top.caller_fp);
    if (is_in_runtime(walk, SPROF_VM_V8))
        return sprof_rule_is_missing(caller) ? slot : 0;
    /* All but V8 align the stack for a call. */
    return caller->kind != SPROF_RULE_UNMAPPED && slot % STACK_ALIGNMENT == SPROF_WORD ? slot : 0;
}

/* V8 walks its own stacks by frame pointer, so its code has a record at every call. */
static bool is_call_in_v8(const struct sprof_walk *walk)
{
    if (!walk->frame.is_return)
        return false;
    if (walk->rule->kind == SPROF_RULE_NO_CFI)
        return walk->v8_code &&
               walk->v8_code == sprof_process_mapping(walk->process, walk->frame.runtime_addr);
    return walk->rule->kind == SPROF_RULE_V8_BUILTIN || is_in_runtime(walk, SPROF_VM_V8);
}

/* Beyond the copy nothing can be checked, but a runtime keeps frame pointers at all of its calls
 * or at none. */
static bool is_trusted_jit_call(const struct sprof_walk *walk)
{
    return walk->rule->kind == SPROF_RULE_JIT && walk->frame.is_return &&
           walk->jit_keeps_frame_pointers;
}

static bool is_known_to_own_frame_pointer(const struct sprof_walk *walk)
{
    if (walk->rule->kind == SPROF_RULE_V8_BUILTIN) {
        uint64_t slot = slot_of_bare_return(walk);
        uint64_t top = 0;
        return (slot == 0 || sprof_span_word(&walk->stack, slot, &top)) &&
               sprof_v8_builtin_has_frame(walk, top);
    }
    bool is_hotspot = is_in_runtime(walk, SPROF_VM_HOTSPOT);
    bool is_v8_function = walk->rule->kind == SPROF_RULE_JIT && walk->runtime == SPROF_VM_V8;
    if (!is_hotspot && !is_v8_function && !walk->rule->keeps_frame_pointer)
        return false;
    if (!walk->frame.is_return && slot_of_bare_return(walk) != 0)
        return false;
    return !is_hotspot || sprof_hotspot_owns_frame_pointer(walk);
}

/* Code without CFI may have left a caller's frame pointer in place, and following that would skip
 * the caller. A return address into that caller would then lie below the record. */
static bool owns_frame_pointer(const struct sprof_walk *walk)
{
    uint64_t sp = walk->registers.value[SPROF_REG_SP];
    uint64_t fp = walk->registers.value[SPROF_REG_FP];
    if (fp < sp || fp % SPROF_WORD != 0)
        return false;
    if (is_call_in_v8(walk))
        return true;
    if (!SPROF_HAS_LINK_REGISTER && is_known_to_own_frame_pointer(walk))
        return true;
    uint64_t word;
    if (SPROF_HAS_LINK_REGISTER && !walk->frame.is_return &&
        !(sprof_span_word(&walk->stack, fp + SPROF_WORD, &word) &&
          ((word ^ walk->registers.value[SPROF_REG_RETURN]) & SPROF_CODE_ADDRESS_MASK) == 0))
        return false;
    for (uint64_t addr = sp; addr < fp; addr += SPROF_WORD) {
        if (!sprof_span_word(&walk->stack, addr, &word))
            return is_trusted_jit_call(walk);
        if (may_return_to_record_owner(walk, word))
            return false;
    }
    return true;
}

/* A call on x86-64 puts the record at the top of its frame. On arm64 it may lie anywhere, so only
 * a caller's own record tells where its frame is. */
static bool find_caller_sp(const struct sprof_rule *caller, const struct sprof_frame_record *record,
                           uint64_t *sp)
{
    if (!SPROF_HAS_LINK_REGISTER || sprof_rule_is_missing(caller) ||
        caller->cfa_register == SPROF_REG_FP)
        return true;
    uint64_t lowest = *sp;
    *sp = sprof_displace(record->caller_fp,
                         (int64_t)SPROF_WORD - caller->return_offset - caller->cfa_offset);
    return caller->keeps_frame_pointer && *sp >= lowest;
}

static enum sprof_stack_end end_for_lack_of(const struct sprof_rule *rule)
{
    return rule->kind == SPROF_RULE_NO_FILE ? SPROF_STACK_CUT_NO_FILE : SPROF_STACK_CUT_NO_CFI;
}

/* True for a leaf that provably has nothing on the stack but its return address. */
static bool is_bare_leaf(const struct sprof_walk *walk)
{
    uint64_t sp = walk->registers.value[SPROF_REG_SP];
    uint64_t top;
    if (SPROF_HAS_LINK_REGISTER || walk->frame.is_return ||
        !sprof_span_word(&walk->stack, sp, &top) || slot_of_bare_return(walk) != sp ||
        sprof_is_planted(walk->unwinder, walk->process, sprof_return_frame(top)))
        return false;
    if (walk->rule->kind == SPROF_RULE_V8_BUILTIN)
        return sprof_v8_builtin_lacks_frame(walk, top);
    if (is_in_runtime(walk, SPROF_VM_V8))
        return sprof_v8_function_lacks_frame(walk);
    /* Between prologue and epilogue their stack is aligned, and this one is not. */
    return is_in_runtime(walk, SPROF_VM_HOTSPOT) ||
           (walk->rule->keeps_frame_pointer &&
            sprof_rule_of_caller(walk, top)->kind != SPROF_RULE_JIT);
}

static void learn_runtime(struct sprof_walk *walk)
{
    const struct sprof_rule *rule = walk->rule;
    if (rule->kind == SPROF_RULE_V8_BUILTIN)
        walk->runtime = SPROF_VM_V8;
    bool may_be_v8s = rule->kind == SPROF_RULE_NO_CFI && !rule->keeps_frame_pointer;
    if (walk->runtime == SPROF_VM_UNKNOWN &&
        (rule->kind == SPROF_RULE_JIT ? !walk->jit_keeps_frame_pointers : may_be_v8s))
        sprof_find_runtime(walk);
}

enum sprof_stack_end sprof_step_by_frame_pointer(struct sprof_walk *walk)
{
    if (walk->rule->kind == SPROF_RULE_NO_CFI &&
        sprof_is_planted(walk->unwinder, walk->process, walk->frame))
        return SPROF_STACK_CUT_NO_CFI;
    learn_runtime(walk);
    uint64_t *value = walk->registers.value;
    if (is_bare_leaf(walk) &&
        sprof_span_word(&walk->stack, value[SPROF_REG_SP], &value[SPROF_REG_PC])) {
        value[SPROF_REG_SP] += SPROF_WORD;
        return SPROF_STEPPED;
    }
    if (!owns_frame_pointer(walk))
        return end_for_lack_of(walk->rule);
    struct sprof_frame_record record;
    if (!sprof_read_frame_record(walk, value[SPROF_REG_FP], &record))
        return SPROF_STACK_CUT_COPY;
    const struct sprof_rule *caller = sprof_rule_of_caller(walk, record.return_addr);
    uint64_t sp = value[SPROF_REG_FP] + sizeof(record);
    if (caller->kind == SPROF_RULE_UNMAPPED || !find_caller_sp(caller, &record, &sp))
        return end_for_lack_of(walk->rule);
    walk->jit_keeps_frame_pointers |= walk->rule->kind == SPROF_RULE_JIT;
    for (size_t i = 0; i < SPROF_REG_COUNT; i++)
        value[i] = SPROF_UNKNOWN_VALUE;
    value[SPROF_REG_SP] = sp;
    value[SPROF_REG_FP] = record.caller_fp;
    value[SPROF_REG_PC] = record.return_addr;
    return SPROF_STEPPED;
}

/* The index of the first return address in the chain's user part, which opens with the leaf. */
static size_t first_user_return(const struct sprof_raw_sample *sample)
{
    size_t index = 0;
    while (index < sample->callchain_count && sample->callchain[index] != PERF_CONTEXT_USER)
        index++;
    return index + 2;
}

/* Retraces the kernel's walk through the copy. Return addresses repeat in recursion, so the match
 * is on the record's address. */
bool sprof_find_in_chain(const struct sprof_walk *walk, size_t *index)
{
    const struct sprof_raw_sample *sample = walk->sample;
    uint64_t fp = walk->sampled_fp;
    for (*index = first_user_return(sample); *index < sample->callchain_count; ++*index) {
        if (fp == walk->registers.value[SPROF_REG_FP])
            return true;
        struct sprof_frame_record record;
        if (!sprof_read_frame_record(walk, fp, &record) ||
            ((record.return_addr ^ sample->callchain[*index]) & SPROF_CODE_ADDRESS_MASK) != 0)
            return false;
        fp = record.caller_fp;
    }
    return false;
}

static bool points_at_own_record(const struct sprof_walk *walk)
{
    const struct sprof_rule *rule = walk->rule;
    const uint64_t *value = walk->registers.value;
    uint64_t cfa = sprof_displace(value[rule->cfa_register], rule->cfa_offset);
    return rule->keeps_frame_pointer &&
           sprof_displace(cfa, rule->return_offset) == value[SPROF_REG_FP] + SPROF_WORD;
}

enum sprof_stack_end sprof_follow_kernel_chain(struct sprof_walk *walk)
{
    /* A frame without a rule comes here only after it has been found to own the frame pointer. */
    bool has_record = sprof_rule_is_missing(walk->rule) || points_at_own_record(walk);
    size_t index;
    if (!has_record || !sprof_find_in_chain(walk, &index))
        return walk->rule->kind == SPROF_RULE_JIT ? SPROF_STACK_CUT_NO_CFI : SPROF_STACK_CUT_COPY;
    for (; has_record && index < walk->sample->callchain_count; index++) {
        enum sprof_stack_end end =
            sprof_walk_add(walk, sprof_return_frame(walk->sample->callchain[index]));
        if (end != SPROF_STEPPED)
            return end;
        has_record =
            walk->rule->keeps_frame_pointer || is_trusted_jit_call(walk) || is_call_in_v8(walk);
    }
    return SPROF_STACK_CUT_COPY;
}
