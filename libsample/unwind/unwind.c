#include "unwind/unwind.h"

#include "unwind/fiber.h"
#include "unwind/frame_pointer.h"
#include "unwind/go_switch.h"
#include "unwind/moving_frame.h"
#include "unwind/python.h"

uint64_t sprof_unwind_register_mask(void)
{
    uint64_t mask = 0;
    for (size_t i = 0; i < SPROF_REG_COUNT; i++)
        mask |= UINT64_C(1) << sprof_arch_sample_bits[i];
    return mask;
}

static void load_registers(const struct sprof_raw_sample *sample, struct sprof_registers *registers)
{
    uint64_t by_bit[64];
    const uint64_t *next = sample->registers;
    for (uint64_t mask = sample->register_mask; mask; mask &= mask - 1)
        by_bit[__builtin_ctzll(mask)] = *next++;
    for (size_t i = 0; i < SPROF_REG_COUNT; i++) {
        unsigned bit = sprof_arch_sample_bits[i];
        registers->value[i] = sample->register_mask >> bit & 1 ? by_bit[bit] : SPROF_UNKNOWN_VALUE;
    }
}

void sprof_unwind_give_call_registers(struct sprof_raw_sample *sample, uint64_t values[3],
                                      uint64_t sp, uint64_t pc, const uint64_t *first_argument)
{
    sample->registers = values;
    sample->register_mask = UINT64_C(1) << sprof_arch_sample_bits[SPROF_REG_SP] |
                            UINT64_C(1) << sprof_arch_sample_bits[SPROF_REG_PC];
    /* Without a link register, vfork keeps its return address there. */
    if (!SPROF_HAS_LINK_REGISTER && first_argument) {
        sample->register_mask |= UINT64_C(1) << sprof_arch_sample_bits[SPROF_REG_FIRST_ARGUMENT];
        *values++ = *first_argument;
    }
    values[0] = sp;
    values[1] = pc;
}

uint64_t sprof_unwind_copy_end(const struct sprof_raw_sample *sample)
{
    struct sprof_registers registers;
    load_registers(sample, &registers);
    return registers.value[SPROF_REG_SP] + sample->stack_size;
}

/* For a frame whose rule is based on a register that the sample lacks, as a sleeping thread's lacks
 * the frame pointer. */
__attribute__((noinline)) static bool find_base_register(struct sprof_walk *walk,
                                                         const struct sprof_rule *rule)
{
    uint64_t *value = walk->registers.value;
    struct sprof_table_addr code =
        sprof_table_addr_of(walk->process, sprof_lookup_addr(walk->frame));
    uint32_t size = code.table ? sprof_unwind_table_frame_size(code.table, code.elf_addr, rule) : 0;
    if (size != 0)
        value[rule->cfa_register] =
            sprof_displace(value[SPROF_REG_SP] + size, -(int64_t)rule->cfa_offset);
    return size != 0;
}

__attribute__((always_inline)) static inline enum sprof_stack_end
step_by_offsets(struct sprof_walk *walk, const struct sprof_rule *rule)
{
    const struct sprof_span stack = walk->stack;
    uint64_t *value = walk->registers.value;
    if (value[rule->cfa_register] == SPROF_UNKNOWN_VALUE && !find_base_register(walk, rule))
        return SPROF_STACK_CUT_NO_REGISTERS;
    uint64_t cfa = sprof_displace(value[rule->cfa_register], rule->cfa_offset);
    uint64_t return_addr = value[SPROF_REG_RETURN];
    if (SPROF_HAS_LINK_REGISTER && rule->return_offset == 0) {
        if (walk->frame.is_return || cfa < value[SPROF_REG_SP])
            return SPROF_STACK_CUT_INVALID;
        if (return_addr == SPROF_UNKNOWN_VALUE)
            return SPROF_STACK_CUT_NO_REGISTERS;
    } else if (cfa <= value[SPROF_REG_SP]) {
        return SPROF_STACK_CUT_INVALID;
    } else if (!sprof_span_word(&stack, sprof_displace(cfa, rule->return_offset), &return_addr)) {
        if (rule->cfa_register == SPROF_REG_SP && !walk->may_have_switched)
            walk->frames->missed_slot = sprof_displace(cfa, rule->return_offset);
        return SPROF_STACK_CUT_COPY;
    }
    for (size_t i = 0, count = rule->saved_count; i < count; i++) {
        uint64_t slot = sprof_displace(cfa, (int64_t)rule->saved[i].words * SPROF_WORD);
        uint64_t *saved = &value[rule->saved[i].number];
        /* An epilogue's CFI still names the slots that it has popped, now below the copy. */
        if (!sprof_span_word(&stack, slot, saved) && slot >= stack.start)
            *saved = SPROF_UNKNOWN_VALUE;
    }
    value[SPROF_REG_SP] = cfa;
    value[SPROF_REG_PC] = return_addr;
    return SPROF_STEPPED;
}

__attribute__((noinline)) static enum sprof_stack_end
step_in_moving_frame(struct sprof_walk *walk, struct sprof_table_addr code)
{
    struct sprof_rule rule;
    uint64_t entry = sprof_unwind_table_function(code.table, code.elf_addr).start;
    if (!sprof_moving_frame_rule(sprof_unwind_table_text(code.table), entry, &walk->stack,
                                 walk->registers.value[SPROF_REG_SP], &rule))
        return SPROF_STACK_CUT_INVALID;
    return step_by_offsets(walk, &rule);
}

static enum sprof_stack_end step_by_libunwind(struct sprof_walk *walk)
{
    const struct sprof_rule *rule = walk->rule;
    uint64_t *value = walk->registers.value;
    uint64_t old_sp = value[SPROF_REG_SP];
    uint64_t moved_sp = value[rule->stack_register];
    struct sprof_table_addr code =
        sprof_table_addr_of(walk->process, sprof_lookup_addr(walk->frame));
    if (!code.table)
        return SPROF_STACK_CUT_INVALID;
    enum sprof_stack_end end =
        sprof_remote_step(walk->unwinder->remote, sprof_unwind_table_eh_frame(code.table),
                          code.elf_addr, &walk->stack, &walk->registers);
    if (end == SPROF_STACK_CUT_INVALID)
        return step_in_moving_frame(walk, code);
    if (end != SPROF_STEPPED)
        return end;
    walk->may_have_switched |= rule->moves_stack || rule->is_signal;
    if (rule->moves_stack)
        value[SPROF_REG_SP] = moved_sp;
    /* Only a signal may switch stacks, and only code that has made no call can lack a frame. */
    bool advanced = rule->is_signal || value[SPROF_REG_SP] >= old_sp + walk->frame.is_return;
    return advanced ? SPROF_STEPPED : SPROF_STACK_CUT_INVALID;
}

static enum sprof_stack_end step_by_signal_context(struct sprof_walk *walk)
{
    uint64_t addr = sprof_displace(walk->registers.value[SPROF_REG_SP], walk->rule->cfa_offset);
    struct sprof_registers interrupted;
    for (size_t i = 0; i < SPROF_REG_COUNT; i++) {
        if (!sprof_span_word(&walk->stack, addr + i * SPROF_WORD, &interrupted.value[i]))
            return SPROF_STACK_CUT_COPY;
    }
    walk->registers = interrupted;
    walk->may_have_switched = true;
    return SPROF_STEPPED;
}

static bool offsets_apply(const struct sprof_rule *rule, const uint64_t *value)
{
    if (rule->kind == SPROF_RULE_OFFSETS)
        return true;
    if (rule->kind == SPROF_RULE_CLONE)
        return value[SPROF_REG_SYSCALL_RESULT] != 0;
    /* Where gcc realigns the stack, its CFI goes on finding saved registers through the frame
     * pointer after that has been popped, which would skip a frame. */
    return rule->kind == SPROF_RULE_REALIGNED &&
           (value[SPROF_REG_FP] < value[SPROF_REG_SP] ||
            value[SPROF_REG_FP] >= sprof_displace(value[rule->cfa_register], rule->cfa_offset));
}

static enum sprof_stack_end step(struct sprof_walk *walk)
{
    if (offsets_apply(walk->rule, walk->registers.value))
        return step_by_offsets(walk, walk->rule);
    switch (walk->rule->kind) {
    case SPROF_RULE_CLONE:
    case SPROF_RULE_OUTERMOST:
        return SPROF_STACK_WHOLE;
    case SPROF_RULE_REALIGNED:
    case SPROF_RULE_LIBUNWIND:
        return step_by_libunwind(walk);
    case SPROF_RULE_SIGNAL_CONTEXT:
        return step_by_signal_context(walk);
    case SPROF_RULE_UNMAPPED:
        return SPROF_STACK_CUT_NO_FILE;
    case SPROF_RULE_SWITCHED:
        return sprof_go_has_not_switched(walk) ? step_by_offsets(walk, walk->rule)
                                               : SPROF_STACK_CUT_INVALID;
    case SPROF_RULE_UNUSABLE:
        return SPROF_STACK_CUT_NO_CFI;
    default:
        if (sprof_step_over_python_trampoline(walk))
            return SPROF_STEPPED;
        return sprof_step_by_frame_pointer(walk);
    }
}

/* Each turn adds a frame, so the caller's limit ends any cycle. */
static enum sprof_stack_end walk_stack(struct sprof_walk *walk)
{
    struct sprof_user_frame frame = {walk->registers.value[SPROF_REG_PC], false};
    enum sprof_stack_end end;
    while ((end = sprof_walk_add(walk, frame)) == SPROF_STEPPED &&
           (end = step(walk)) == SPROF_STEPPED) {
        frame = sprof_return_frame(walk->registers.value[SPROF_REG_PC]);
        frame.is_return = !walk->rule->is_signal;
    }
    if (end == SPROF_STACK_CUT_COPY)
        end = sprof_follow_kernel_chain(walk);
    else if (sprof_stack_is_cut(end) && walk->rule->kind == SPROF_RULE_SWITCHED)
        end = sprof_cross_go_switch(walk);
    if (!sprof_stack_is_cut(end))
        return end;
    if (sprof_unwind_is_root(walk->unwinder, walk->process, walk->frame) ||
        sprof_end_at_fiber_entry(walk))
        return SPROF_STACK_WHOLE;
    return walk->frames->count == walk->frames->limit ? SPROF_STACK_LIMITED : end;
}

/* The copy was written on another CPU, and each frame's place in it hangs on the one before. */
static void prefetch(const struct sprof_span *stack)
{
    enum {
        CACHE_LINE = 64,
        TYPICAL_DEPTH = 4096
    };
    for (size_t offset = 0; offset < SPROF_MIN(stack->size, TYPICAL_DEPTH); offset += CACHE_LINE)
        __builtin_prefetch(stack->bytes + offset);
}

void sprof_unwind(struct sprof_unwinder *unwinder, const struct sprof_process *process,
                  const struct sprof_raw_sample *sample, struct sprof_frames *frames)
{
    struct sprof_walk walk = {
        .unwinder = unwinder, .process = process, .sample = sample, .frames = frames};
    load_registers(sample, &walk.registers);
    const uint64_t *value = walk.registers.value;
    walk.stack = (struct sprof_span){
        value[SPROF_REG_SP] - sample->red_zone_size, sample->stack - sample->red_zone_size,
        sample->red_zone_size + sample->stack_size, sample->missing_pages};
    walk.sampled_fp = value[SPROF_REG_FP];
    prefetch(&walk.stack);

    frames->count = 0;
    frames->missed_slot = 0;
    frames->end = SPROF_STACK_CUT_NO_REGISTERS;
    if (value[SPROF_REG_PC] == SPROF_UNKNOWN_VALUE)
        return;
    if (sample->register_abi == PERF_SAMPLE_REGS_ABI_64 &&
        value[SPROF_REG_SP] != SPROF_UNKNOWN_VALUE)
        frames->end = walk_stack(&walk);
    else if (frames->limit > 0)
        frames->items[frames->count++] = (struct sprof_user_frame){value[SPROF_REG_PC], false};
}
