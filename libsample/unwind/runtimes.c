#include "unwind/runtimes.h"

#include "unwind/returning.h"

enum {
    /* V8 tags a frame that has no JavaScript context with twice its type, in the word below the
     * record. */
    V8_ENTRY_TAG = 2,
    V8_CONSTRUCT_ENTRY_TAG = 4,
    V8_MAX_TAG = 128,
    /* On x86-64, %rcx holds a function's start as it is entered, and its count of arguments as it
     * is left. */
    V8_CALL_REGISTER = 2,
    V8_MAX_BYTES_BEFORE_FRAME = 20,
    V8_MAX_ARGUMENTS = 1 << 16,
    MAX_BUILTIN_SIZE = 16 << 10,
    /* HotSpot's interpreter keeps nine words below its record, and a call adds two. */
    MIN_INTERPRETER_FRAME = 11 * SPROF_WORD,
    MAX_INTERPRETER_LOCALS = 1 << 20,
    NEAR_CODE = 4096,
    STACK_ALIGNMENT = 16
};

static bool is_libjvm(const struct sprof_mapping *mapping)
{
    return mapping && strcmp(sprof_module_name(&mapping->image->module), "libjvm.so") == 0;
}

static uint64_t word_below(const struct sprof_walk *walk, uint64_t fp)
{
    uint64_t word;
    return sprof_span_word(&walk->stack, fp - SPROF_WORD, &word) ? word : 0;
}

static bool is_v8_tag(uint64_t word)
{
    return word < V8_MAX_TAG && word % 2 == 0;
}

static bool is_frame_tagged(const struct sprof_walk *walk)
{
    return is_v8_tag(word_below(walk, walk->registers.value[SPROF_REG_FP]));
}

static bool may_have_called_leaf(const struct sprof_walk *walk, uint64_t return_addr)
{
    const struct sprof_rule *caller = sprof_rule_of_caller(walk, return_addr);
    bool is_javascript = caller->kind == SPROF_RULE_JIT || caller->keeps_frame_pointer;
    if (caller->kind > SPROF_RULE_JIT || (is_javascript && is_frame_tagged(walk)))
        return false;
    uint64_t callee = sprof_callee_of(walk->process, return_addr);
    return callee == 0 || walk->frame.runtime_addr - callee < MAX_BUILTIN_SIZE;
}

/* Builtins often jump to one another, and many make a frame only on their slow paths. */
static bool is_frameless_since_call(const struct sprof_walk *walk, uint64_t return_addr)
{
    struct sprof_table_addr leaf = sprof_table_addr_of(walk->process, walk->frame.runtime_addr);
    uint64_t callee = sprof_callee_of(walk->process, return_addr);
    return callee != 0 && leaf.table &&
           sprof_is_reached_without_frame(sprof_unwind_table_text(leaf.table),
                                          callee - walk->frame.runtime_addr + leaf.elf_addr,
                                          leaf.elf_addr);
}

bool sprof_v8_builtin_lacks_frame(const struct sprof_walk *walk, uint64_t top)
{
    bool is_evident = is_frame_tagged(walk) ? walk->rule->cfa_register != SPROF_REG_FP &&
                                                  may_have_called_leaf(walk, top)
                                            : !walk->rule->keeps_frame_pointer;
    return is_evident || is_frameless_since_call(walk, top);
}

bool sprof_v8_builtin_has_frame(const struct sprof_walk *walk, uint64_t top)
{
    const struct sprof_rule *rule = walk->rule;
    return rule->cfa_register == SPROF_REG_FP &&
           rule->keeps_frame_pointer != is_frame_tagged(walk) && !may_have_called_leaf(walk, top);
}

/* What an epilogue has popped is still in the red zone, where that was copied. */
static bool has_just_left_frame(const struct sprof_walk *walk)
{
    const uint64_t *value = walk->registers.value;
    struct {
        uint64_t argument_count, function, context, caller_fp;
    } popped;
    uint64_t words[sizeof(popped) / SPROF_WORD];
    for (size_t i = 0; i < SPROF_COUNT_OF(words); i++) {
        if (!sprof_span_word(&walk->stack, value[SPROF_REG_SP] - sizeof(words) + i * SPROF_WORD,
                             &words[i]))
            return false;
    }
    memcpy(&popped, words, sizeof(popped));
    bool are_objects = popped.function & popped.context & 1;
    return popped.caller_fp == value[SPROF_REG_FP] && are_objects &&
           popped.argument_count == value[V8_CALL_REGISTER] &&
           popped.argument_count < V8_MAX_ARGUMENTS;
}

bool sprof_v8_function_lacks_frame(const struct sprof_walk *walk)
{
    uint64_t start = walk->registers.value[V8_CALL_REGISTER];
    return walk->frame.runtime_addr - start <= V8_MAX_BYTES_BEFORE_FRAME ||
           has_just_left_frame(walk);
}

/* JavaScript is entered through two builtins, which both tag their frames. */
static bool is_v8_entry(const struct sprof_walk *walk, uint64_t fp, uint64_t caller_fp)
{
    uint64_t inner = word_below(walk, fp);
    uint64_t outer = word_below(walk, caller_fp);
    return (outer == V8_ENTRY_TAG || outer == V8_CONSTRUCT_ENTRY_TAG) &&
           inner > V8_CONSTRUCT_ENTRY_TAG && is_v8_tag(inner);
}

static bool maps_libjvm(const struct sprof_walk *walk)
{
    for (const struct sprof_mapping *file = sprof_process_next_file(walk->process, 0); file;
         file = sprof_process_next_file(walk->process, file->end)) {
        if (is_libjvm(file))
            return true;
    }
    return false;
}

void sprof_find_runtime(struct sprof_walk *walk)
{
    struct sprof_frame_record record = {.caller_fp = walk->registers.value[SPROF_REG_FP]};
    bool is_all_jit = walk->rule->kind == SPROF_RULE_JIT;
    for (uint64_t fp = 0; record.caller_fp > fp;) {
        fp = record.caller_fp;
        if (!sprof_read_frame_record(walk, fp, &record)) {
            if (is_all_jit && fp != walk->registers.value[SPROF_REG_FP] && maps_libjvm(walk))
                walk->runtime = SPROF_VM_HOTSPOT;
            return;
        }
        const struct sprof_rule *caller = sprof_rule_of_caller(walk, record.return_addr);
        if (caller->kind == SPROF_RULE_JIT)
            continue;
        if (is_all_jit && is_libjvm(sprof_process_mapping(walk->process, record.return_addr))) {
            walk->runtime = SPROF_VM_HOTSPOT;
        } else if (caller->kind == SPROF_RULE_V8_BUILTIN ||
                   is_v8_entry(walk, fp, record.caller_fp)) {
            walk->runtime = SPROF_VM_V8;
            walk->v8_code = sprof_process_mapping(walk->process, record.return_addr);
        }
        if (walk->runtime != SPROF_VM_UNKNOWN || !sprof_rule_is_missing(caller))
            return;
        is_all_jit = false;
    }
}

static bool returns_to_jit(const struct sprof_walk *walk, uint64_t word)
{
    return sprof_rule_of_caller(walk, word)->kind == SPROF_RULE_JIT;
}

/* The interpreter and the stub that enters Java keep frame pointers under any flags. The word below
 * an interpreted frame's record is its caller's stack pointer. */
static bool may_be_interpreter_or_entry(const struct sprof_walk *walk, uint64_t fp)
{
    struct sprof_frame_record record;
    return !sprof_read_frame_record(walk, fp, &record) ||
           !returns_to_jit(walk, record.return_addr) ||
           word_below(walk, fp) - fp < MAX_INTERPRETER_LOCALS;
}

/* One compiled method among the owners of the records from `fp` on shows that all have one. */
static bool leads_to_compiled_frame(const struct sprof_walk *walk, uint64_t fp)
{
    struct sprof_frame_record record;
    for (; may_be_interpreter_or_entry(walk, fp); fp = record.caller_fp) {
        if (!sprof_read_frame_record(walk, fp, &record) || record.caller_fp <= fp ||
            !returns_to_jit(walk, record.return_addr))
            return false;
    }
    return true;
}

/* The interpreter leaves addresses of its own in its frame as it calls the VM or compiled code. No
 * compiled method lies that near to it. */
static bool is_saved_by_other(const struct sprof_walk *walk, const struct sprof_frame_record *saved)
{
    bool is_near =
        saved->return_addr - walk->frame.runtime_addr + NEAR_CODE < (uint64_t)2 * NEAR_CODE;
    return saved->caller_fp == walk->registers.value[SPROF_REG_FP] && !is_near &&
           returns_to_jit(walk, saved->return_addr);
}

/* Without -XX:+PreserveFramePointer, a compiled method still saves the frame pointer at the top of
 * its frame, but does not point it there. So a frame pointer that is not this frame's belongs to
 * the interpreter, and lies saved below it beside a return address. */
bool sprof_hotspot_owns_frame_pointer(const struct sprof_walk *walk)
{
    uint64_t sp = walk->registers.value[SPROF_REG_SP];
    uint64_t fp = walk->registers.value[SPROF_REG_FP];
    for (uint64_t addr = sp + sp % STACK_ALIGNMENT; addr + MIN_INTERPRETER_FRAME <= fp;
         addr += STACK_ALIGNMENT) {
        struct sprof_frame_record saved;
        if (!sprof_read_frame_record(walk, addr, &saved) || is_saved_by_other(walk, &saved))
            return leads_to_compiled_frame(walk, fp);
    }
    return true;
}
