#include "collect/stacks.h"

#include "unwind/precise.h"

struct chain {
    const uint64_t *addresses;
    size_t count;
};

/* Addresses before any marker are of the mode that the sample was taken in. */
static struct chain part_of_chain(const struct sprof_raw_sample *sample, uint64_t context,
                                  bool is_sampled_mode)
{
    size_t start = 0;
    while (start < sample->callchain_count && sample->callchain[start] != context)
        start++;
    if (start == sample->callchain_count && (start == 0 || !is_sampled_mode))
        return (struct chain){0};
    start = start < sample->callchain_count ? start + 1 : 0;
    struct chain chain = {&sample->callchain[start], 0};
    while (start + chain.count < sample->callchain_count &&
           chain.addresses[chain.count] < (uint64_t)PERF_CONTEXT_MAX)
        chain.count++;
    return chain;
}

static void add_frame(struct sprof_frames *frames, uint64_t runtime_addr)
{
    frames->items[frames->count] = (struct sprof_user_frame){runtime_addr, frames->count > 0};
    frames->count++;
}

/* With precise sampling the chain starts where the interrupt came, a little after the sample. */
static void take_kernel_frames(const struct sprof_raw_sample *sample, struct sprof_frames *frames)
{
    struct chain chain = part_of_chain(sample, (uint64_t)PERF_CONTEXT_KERNEL, true);
    add_frame(frames, sample->ip);
    while (frames->count < SPROF_MIN(chain.count, frames->limit))
        add_frame(frames, chain.addresses[frames->count]);
}

/* Frames that came ready-made are whole only if they provably reach a root. */
static void judge_end(struct sprof_stack_builder *builder, const struct sprof_process *process,
                      struct sprof_frames *frames, enum sprof_stack_end short_end)
{
    struct sprof_user_frame outermost = frames->items[frames->count - 1];
    const struct sprof_mapping *mapping = sprof_process_mapping(process, outermost.runtime_addr);
    bool can_judge = !builder->foreign && mapping && sprof_image_elf(mapping->image);
    if (can_judge && sprof_unwind_is_root(builder->unwinder, process, outermost))
        frames->end = SPROF_STACK_WHOLE;
    else if (frames->count == frames->limit)
        frames->end = SPROF_STACK_LIMITED;
    else if (can_judge)
        frames->end = short_end;
}

/* The kernel follows frame pointers blindly, so the first address that is no code ends the chain.
 */
static void take_user_chain(struct sprof_stack_builder *builder,
                            const struct sprof_process *process, struct chain chain,
                            struct sprof_frames *frames)
{
    frames->end = SPROF_STACK_UNVERIFIED;
    add_frame(frames, chain.addresses[0]);
    while (frames->count < SPROF_MIN(chain.count, frames->limit)) {
        if (!sprof_process_mapping(process, chain.addresses[frames->count] - 1)) {
            frames->end = SPROF_STACK_CUT_CHAIN;
            break;
        }
        add_frame(frames, chain.addresses[frames->count]);
    }
    judge_end(builder, process, frames, SPROF_STACK_CUT_CHAIN);
}

/* Each entry is a call that has not returned. Older ones have fallen off a full hardware stack. */
static void take_hardware_stack(struct sprof_stack_builder *builder,
                                const struct sprof_process *process,
                                const struct sprof_raw_sample *sample, struct chain chain,
                                struct sprof_frames *frames)
{
    add_frame(frames, chain.count > 0 ? chain.addresses[0] : sample->branches[0].to);
    for (size_t i = 0;
         i < sample->branch_count && sample->branches[i].from != 0 && frames->count < frames->limit;
         i++)
        frames->items[frames->count++] = (struct sprof_user_frame){sample->branches[i].from, false};
    frames->end = SPROF_STACK_UNVERIFIED;
    judge_end(builder, process, frames, SPROF_STACK_CUT_HARDWARE);
}

static bool can_unwind(const struct sprof_stack_builder *builder,
                       const struct sprof_raw_sample *sample)
{
    return sample->stack && sample->register_mask && !builder->foreign;
}

static void take_user_frames(struct sprof_stack_builder *builder, const struct sprof_task *task,
                             const struct sprof_record *record, bool in_user_mode,
                             struct sprof_frames *frames)
{
    const struct sprof_raw_sample *sample = &record->sample;
    const struct sprof_process *process = &task->group->process;
    struct chain chain = part_of_chain(sample, (uint64_t)PERF_CONTEXT_USER, in_user_mode);
    if (sample->stack_is_missed)
        frames->end = SPROF_STACK_CUT_WOKEN;
    else if (can_unwind(builder, sample) && in_user_mode &&
             (record->misc & PERF_RECORD_MISC_EXACT_IP))
        sprof_unwind_precise(builder->unwinder, process, sample, frames);
    else if (can_unwind(builder, sample))
        sprof_unwind(builder->unwinder, process, sample, frames);
    else if (sample->branches_are_callers && sample->branch_count > 0)
        take_hardware_stack(builder, process, sample, chain, frames);
    else if (chain.count > 0)
        take_user_chain(builder, process, chain, frames);
    else if (!sample->callchain && !sample->stack)
        frames->end = builder->max_callers == 0 ? SPROF_STACK_LIMITED : SPROF_STACK_UNVERIFIED;
    else if ((process->mapping_count == 0 || task->exit_number != 0) && !sample->register_mask)
        frames->end = SPROF_STACK_WHOLE; /* a kernel thread, or the end of an exit */
    else
        frames->end = SPROF_STACK_CUT_NO_REGISTERS;
    if (frames->end == SPROF_STACK_CUT_COPY && sample->stack_is_short)
        frames->end = SPROF_STACK_CUT_PAGE;
}

/* Until execve returns, the registers are the old program's, and the new one has no frames yet. */
static void drop_frames_of_old_program(struct sprof_task *task, struct sprof_frames *frames)
{
    if (!task->in_exec || frames->count == 0)
        return;
    task->in_exec = !sprof_process_mapping(&task->group->process, frames->items[0].runtime_addr);
    if (task->in_exec) {
        frames->count = 0;
        frames->end = SPROF_STACK_WHOLE;
    }
}

/* A chain from a later instruction may show who called the sampled one. Registers cannot. */
static bool rewind_to_sample(const struct sprof_stack_builder *builder,
                             const struct sprof_process *process,
                             const struct sprof_raw_sample *sample, struct sprof_frames *frames)
{
    if (can_unwind(builder, sample))
        return false;
    return builder->foreign || sample->branches_are_callers ||
           sprof_rewind_chain(builder->unwinder, process, sample->ip, frames);
}

/* The sampled instruction is always the leaf. */
static void put_sample_on_top(const struct sprof_stack_builder *builder,
                              const struct sprof_process *process,
                              const struct sprof_raw_sample *sample, struct sprof_frames *frames)
{
    if (frames->count == 0) {
        frames->end = frames->end == SPROF_STACK_WHOLE ? SPROF_STACK_CUT_NO_REGISTERS : frames->end;
        frames->count = 1;
    } else if (frames->items[0].runtime_addr != sample->ip &&
               !rewind_to_sample(builder, process, sample, frames)) {
        frames->end = SPROF_STACK_CUT_NO_REGISTERS;
        frames->count = 1;
    }
    frames->items[0] = (struct sprof_user_frame){sample->ip, false};
}

static uint32_t push_frame(struct sprof_locator *locator, const struct sprof_process *process,
                           uint32_t caller, struct sprof_user_frame frame)
{
    uint32_t location = sprof_locate(locator, process, frame.runtime_addr, frame.is_return);
    return sprof_catalog_add_stack(locator->catalog, (struct sprof_stack){caller, location});
}

static uint32_t intern_user_frames(struct sprof_locator *locator, struct sprof_task *task,
                                   const struct sprof_frames *frames)
{
    const struct sprof_process *process = &task->group->process;
    struct sprof_last_stack *last = &task->last_stack;
    uint32_t epoch = sprof_catalog_epoch(locator->catalog);
    if (last->maps_version != process->maps_version || last->epoch != epoch ||
        last->end != frames->end)
        last->frames.count = 0;
    if (!sprof_vec_reserve(&last->frames, frames->count))
        return SPROF_NO_ID;
    last->maps_version = process->maps_version;
    last->epoch = epoch;
    last->end = frames->end;

    uint32_t stack = frames->end;
    bool is_lasting = true;
    for (uint32_t depth = 0; depth < frames->count && stack != SPROF_NO_ID; depth++) {
        struct sprof_user_frame frame = frames->items[frames->count - 1 - depth];
        struct sprof_known_frame *known = &last->frames.items[depth];
        if (depth >= last->frames.count || known->runtime_addr != frame.runtime_addr ||
            known->is_return != frame.is_return) {
            *known = (struct sprof_known_frame){frame.runtime_addr, frame.is_return,
                                                push_frame(locator, process, stack, frame)};
            if (is_lasting) {
                is_lasting = known->stack != SPROF_NO_ID && !locator->met_jit;
                last->frames.count = depth + is_lasting;
            }
        }
        stack = known->stack;
    }
    return stack;
}

uint32_t sprof_intern_stack(struct sprof_locator *locator, struct sprof_task *task,
                            const struct sprof_built_stack *stack)
{
    if (stack->is_outside) {
        /* Its address means nothing in this process. */
        static const struct sprof_process nowhere;
        return push_frame(locator, &nowhere, stack->user.end, stack->user.items[0]);
    }
    uint32_t id = intern_user_frames(locator, task, &stack->user);
    for (uint32_t i = stack->kernel.count; i-- > 0;)
        id = push_frame(locator, &locator->kernel, id, stack->kernel.items[i]);
    return id;
}

void sprof_build_stack(struct sprof_stack_builder *builder, struct sprof_task *task,
                       const struct sprof_record *record, bool user_only,
                       struct sprof_built_stack *stack)
{
    const struct sprof_raw_sample *sample = &record->sample;
    uint32_t mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (mode != PERF_RECORD_MISC_KERNEL && mode != PERF_RECORD_MISC_USER) {
        *stack = (struct sprof_built_stack){
            .user = {.items = builder->frames, .end = SPROF_STACK_LIMITED}, .is_outside = true};
        add_frame(&stack->user, sample->ip);
        return;
    }

    bool user_set_limit = builder->max_callers < SPROF_MAX_STACK_DEPTH;
    uint32_t limit = user_set_limit ? builder->max_callers + 1 : SPROF_MAX_STACK_DEPTH;
    enum sprof_stack_end end_at_limit =
        user_set_limit ? SPROF_STACK_LIMITED : SPROF_STACK_CUT_DEPTH;
    if (builder->shed_callers > 0 && builder->shed_callers < builder->max_callers) {
        limit = builder->shed_callers + 1;
        end_at_limit = SPROF_STACK_CUT_SHED;
    }
    struct sprof_frames kernel = {.items = builder->frames, .limit = limit};
    if (mode == PERF_RECORD_MISC_KERNEL && !user_only)
        take_kernel_frames(sample, &kernel);
    struct sprof_frames user = {.items = builder->frames + kernel.count,
                                .limit = limit - kernel.count,
                                .end = SPROF_STACK_LIMITED};
    if (user.limit > 0)
        take_user_frames(builder, task, record, mode == PERF_RECORD_MISC_USER, &user);
    if (user.end == SPROF_STACK_LIMITED && user.count == user.limit)
        user.end = end_at_limit;
    if (mode == PERF_RECORD_MISC_USER)
        put_sample_on_top(builder, &task->group->process, sample, &user);
    else
        drop_frames_of_old_program(task, &user);
    if (kernel.count + user.count == 0)
        add_frame(&kernel, sample->ip);
    task->in_exec &= mode == PERF_RECORD_MISC_KERNEL;
    *stack = (struct sprof_built_stack){.kernel = kernel, .user = user};
}
