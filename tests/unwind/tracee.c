#include "unwind/tracee.h"

#include <fcntl.h>
#include <inttypes.h>
#include <libunwind-ptrace.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/program.h"
#include "support/elf_file.h"
#include "unwind/rule.h"

static size_t read_memory(pid_t pid, uint64_t addr, void *bytes, size_t size)
{
    struct iovec local = {bytes, size};
    struct iovec remote = {(void *)addr, size}; /* NOLINT(performance-no-int-to-ptr) */
    ssize_t count = process_vm_readv(pid, &local, 1, &remote, 1, 0);
    return count < 0 ? 0 : (size_t)count;
}

static struct sprof_image *image_named(const char *path, pid_t pid, uint64_t start, size_t size)
{
    static struct sprof_map images = {.value_size = sizeof(struct sprof_image)};
    bool added;
    struct sprof_image *image = sprof_map_put(&images, path, strlen(path), &added);
    ck_assert_ptr_nonnull(image);
    if (!added)
        return image;
    image->module = (struct sprof_module){.kind = SPROF_MODULE_JIT, .path = sprof_map_key(image)};
    image->references = 1;
    image->fd = -1;
    if (path[0] == '/') {
        image->module.kind = SPROF_MODULE_FILE;
        image->fd = open(path, O_RDONLY | O_CLOEXEC);
        image->elf = sprof_elf_from_fd(image->fd, ELF_C_READ);
    } else if (strcmp(path, "[vdso]") == 0) {
        void *bytes = keep(malloc(size));
        image->module.kind = SPROF_MODULE_VDSO;
        image->elf = sprof_elf_from_memory(bytes, read_memory(pid, start, bytes, size));
    }
    return image;
}

static void read_mappings(struct tracee *tracee)
{
    sprof_process_unmap_all(&tracee->process);
    char line[4096];
    snprintf(line, sizeof(line), "/proc/%d/maps", tracee->pid);
    FILE *maps = fopen(line, "re");
    ck_assert_ptr_nonnull(maps);
    while (fgets(line, sizeof(line), maps)) {
        line[strcspn(line, "\n")] = '\0';
        char *at;
        struct sprof_mapping mapping = {.start = strtoull(line, &at, 16)};
        mapping.end = strtoull(at + 1, &at, 16);
        if (at[strlen(" rw")] != 'x')
            continue;
        mapping.offset = strtoull(at + strlen(" rwxp"), &at, 16);
        mapping.image = image_named(at + strcspn(at, "/["), tracee->pid, mapping.start,
                                    mapping.end - mapping.start);
        ck_assert(sprof_process_map(&tracee->process, mapping));
    }
    fclose(maps);
}

uint64_t *sampled_register(struct tracee *tracee, unsigned number)
{
    uint64_t lower_bits = (UINT64_C(1) << sprof_arch_sample_bits[number]) - 1;
    return &tracee->now.registers[__builtin_popcountll(sprof_unwind_register_mask() & lower_bits)];
}

static size_t walk_frame_pointers(struct tracee *tracee, const struct sprof_span *stack)
{
    uint64_t *chain = tracee->now.chain;
    size_t count = 0;
    chain[count++] = PERF_CONTEXT_USER;
    chain[count++] = tracee->value[SPROF_REG_PC];
    uint64_t fp = tracee->value[SPROF_REG_FP];
    while (count < MAX_TRACED_DEPTH && sprof_span_word(stack, fp + SPROF_WORD, &chain[count]) &&
           sprof_span_word(stack, fp, &fp))
        count++;
    return count;
}

static void take_snapshot(struct tracee *tracee)
{
    for (int i = 0; i < SPROF_REG_COUNT; i++) {
        require(_UPT_access_reg(NULL, i, &tracee->value[i], 0, tracee->ptrace_context) == 0,
                "cannot read register %d", i);
        *sampled_register(tracee, i) = tracee->value[i];
    }
    struct sprof_span stack = {.start = tracee->value[SPROF_REG_SP], .bytes = tracee->stack};
    stack.size = read_memory(tracee->pid, stack.start, tracee->stack, sizeof(tracee->stack));
    tracee->now.sample = (struct sprof_raw_sample){
        .ip = tracee->value[SPROF_REG_PC],
        .callchain = tracee->now.chain,
        .callchain_count = walk_frame_pointers(tracee, &stack),
        .register_abi = PERF_SAMPLE_REGS_ABI_64,
        .register_mask = sprof_unwind_register_mask(),
        .registers = tracee->now.registers,
        .stack = stack.bytes,
        .stack_size = stack.size,
    };
}

/* The signal that stopped it, or 0 when it exited. */
static int await_stop(const struct tracee *tracee)
{
    int status = 0;
    require(waitpid(tracee->pid, &status, 0) == tracee->pid && (WIFSTOPPED(status) || status == 0),
            "the workload failed with status %#x", status);
    return WIFSTOPPED(status) ? WSTOPSIG(status) : 0;
}

struct tracee *trace_from_exec(const char *program, const char *scenario)
{
    struct tracee *tracee = keep(calloc(1, sizeof(*tracee)));
    tracee->pid = fork();
    if (tracee->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        /* Binding is lazy, and slow to step through, in the one scenario that is about it. */
        execle(program, program, scenario, "0", NULL,
               ARGV(strcmp(scenario, "plt") == 0 ? "LD_BIND_NOW=" : "LD_BIND_NOW=1"));
        _exit(127);
    }
    ck_assert_int_eq(await_stop(tracee), SIGTRAP);
    tracee->ptrace_context = _UPT_create(tracee->pid);
    read_mappings(tracee);
    take_snapshot(tracee);
    return tracee;
}

struct tracee *trace_scenario(const char *program, const char *scenario)
{
    struct tracee *tracee = trace_from_exec(program, scenario);
    ptrace(PTRACE_CONT, tracee->pid, NULL, NULL);
    ck_assert_int_eq(await_stop(tracee), SIGSTOP);
    read_mappings(tracee);
    take_snapshot(tracee);
    /* The calls that led here were not seen. Each is confirmed when it returns. */
    struct unwound first = unwind_tracee(tracee);
    ck_assert_int_eq(first.end, SPROF_STACK_WHOLE);
    for (uint32_t i = first.count - 1; i > 0; i--)
        tracee->callers[tracee->caller_count++] = (struct true_frame){first.items[i], 0};
    return tracee;
}

static void push_caller(struct tracee *tracee, uint64_t addr, bool is_return, uint64_t sp)
{
    require(tracee->caller_count + 1 < MAX_TRACED_DEPTH, "the stack is too deep");
    tracee->callers[tracee->caller_count++] = (struct true_frame){{addr, is_return}, sp};
}

static void track_calls(struct tracee *tracee, uint64_t old_pc, uint64_t old_sp, bool signalled)
{
    enum {
        LONGEST_CALL = SPROF_HAS_LINK_REGISTER ? 4 : 8
    };
    enum {
        CALL_PUSHES = SPROF_HAS_LINK_REGISTER ? 0 : SPROF_WORD
    };
    uint64_t pc = tracee->value[SPROF_REG_PC];
    uint64_t sp = tracee->value[SPROF_REG_SP];
    uint64_t link = tracee->value[SPROF_REG_RETURN];
    if (!SPROF_HAS_LINK_REGISTER)
        memcpy(&link, tracee->stack, sizeof(link));

    if (signalled) {
        push_caller(tracee, old_pc, false, old_sp);
        push_caller(tracee, link, false, sp + CALL_PUSHES);
    } else if (sp == old_sp - CALL_PUSHES && link - old_pc - 1 < LONGEST_CALL && pc != link) {
        push_caller(tracee, link, true, old_sp);
    } else if (tracee->caller_count > 0) {
        const struct true_frame *caller = &tracee->callers[tracee->caller_count - 1];
        tracee->caller_count -= pc == caller->frame.runtime_addr && sp >= caller->sp;
    }
}

bool step_tracee(struct tracee *tracee)
{
    uint64_t old_pc = tracee->value[SPROF_REG_PC];
    uint64_t old_sp = tracee->value[SPROF_REG_SP];
    ptrace(PTRACE_SINGLESTEP, tracee->pid, NULL, NULL);
    int stop = await_stop(tracee);
    bool signalled = stop != SIGTRAP && stop != 0;
    if (signalled) {
        ptrace(PTRACE_SINGLESTEP, tracee->pid, NULL, (long)stop);
        stop = await_stop(tracee);
    }
    if (stop == 0)
        return false;
    take_snapshot(tracee);
    track_calls(tracee, old_pc, old_sp, signalled);
    return true;
}

void end_tracee(struct tracee *tracee)
{
    kill(tracee->pid, SIGKILL);
    waitpid(tracee->pid, NULL, 0);
}

struct sprof_unwinder *test_unwinder(void)
{
    static struct sprof_unwinder *unwinder;
    if (!unwinder)
        unwinder = sprof_unwinder_new();
    return unwinder;
}

struct unwound unwind_sample(const struct sprof_process *process,
                             const struct sprof_raw_sample *sample, uint32_t limit)
{
    struct unwound unwound;
    struct sprof_frames frames = {.items = unwound.items, .limit = limit};
    sprof_unwind(test_unwinder(), process, sample, &frames);
    unwound.count = frames.count;
    unwound.end = frames.end;
    return unwound;
}

struct unwound unwind_tracee(const struct tracee *tracee)
{
    return unwind_sample(&tracee->process, &tracee->now.sample, MAX_TRACED_DEPTH);
}

static const char *whereabouts(const struct tracee *tracee)
{
    static char text[256];
    uint64_t pc = tracee->value[SPROF_REG_PC];
    const struct sprof_mapping *mapping = sprof_process_mapping(&tracee->process, pc);
    snprintf(text, sizeof(text), "%s+%#" PRIx64, sprof_module_name(&mapping->image->module),
             pc - mapping->start + mapping->offset);
    return text;
}

void assert_true_frames(const struct tracee *tracee, const struct unwound *unwound)
{
    require(unwound->count >= 1 && unwound->count <= tracee->caller_count + 1,
            "%u frames for %u at %s", unwound->count, tracee->caller_count + 1,
            whereabouts(tracee));
    for (uint32_t i = 0; i < unwound->count; i++) {
        struct sprof_user_frame truth = {tracee->value[SPROF_REG_PC], false};
        if (i > 0)
            truth = tracee->callers[tracee->caller_count - i].frame;
        require(unwound->items[i].runtime_addr == truth.runtime_addr &&
                    unwound->items[i].is_return == truth.is_return,
                "frame %u is wrong at %s", i, whereabouts(tracee));
    }
}

void assert_whole_stack(const struct tracee *tracee, const struct unwound *unwound)
{
    assert_true_frames(tracee, unwound);
    require(unwound->end == SPROF_STACK_WHOLE && unwound->count == tracee->caller_count + 1,
            "%u frames of %u, ending in %d, at %s", unwound->count, tracee->caller_count + 1,
            unwound->end, whereabouts(tracee));
}
