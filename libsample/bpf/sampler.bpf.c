/* Runs in the kernel at each overflow. It turns away the samples of other processes, and copies the
 * user registers and the live part of the stack. The kernel still writes the sample itself, with
 * its kernel frames and branch history, whenever the program returns 1. */
#include <linux/bpf.h>
#include <stdbool.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#include "piece.h"

#define ENOSPC 28
#define KEEP_SAMPLE 1
#define DROP_SAMPLE 0

/* The kernel lends its memory readers only to programs under a licence of this kind. */
char licence[] SEC("license") = "Dual MIT/GPL";

/* The fields in use. libbpf finds their offsets in the running kernel. */
#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)
struct pt_regs {
#ifdef SPROF_BPF_FOR_x86_64
    unsigned long ax, bx, cx, dx, si, di, bp, sp, ip, r8, r9, r10, r11, r12, r13, r14, r15, cs;
#else
    unsigned long regs[31], sp, pc, pstate;
#endif
};

struct mm_struct {
    unsigned long start_stack;
};

struct thread_struct {
#ifdef SPROF_BPF_FOR_x86_64
    unsigned long fsbase;
#else
    struct {
        unsigned long tp_value;
    } uw;
#endif
};

struct task_struct {
    int exit_state;
    struct mm_struct *mm;
    struct task_struct *group_leader;
    struct perf_event_context *perf_event_ctxp;
    struct thread_struct thread;
};

struct task_struct___before_6_2 {
    struct perf_event_context *perf_event_ctxp[2]; /* hardware, software */
};

struct bpf_iter_meta {
    struct seq_file *seq;
};

struct bpf_iter__task {
    struct bpf_iter_meta *meta;
    struct task_struct *task;
};

struct bpf_iter_aux_info {
    struct {
        __u32 pid;
    } task;
};
#pragma clang attribute pop

struct piece {
    struct sprof_piece_header header;
    union {
        char bytes[SPROF_PIECE_SIZE];
        __u64 chain[SPROF_MAX_CHAIN];
    };
};

/* A mark dies with its task, so neither a reused id nor a PID namespace can admit a stranger. */
struct {
    __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __type(key, int);
    __type(value, __u32);
} marks SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __type(key, __u32);
    __type(value, __u32);
} outputs SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct piece);
} scratch SEC(".maps");

/* For each event, the outputs of its samples on each CPU. */
struct {
    __uint(type, BPF_MAP_TYPE_PERF_EVENT_ARRAY);
    __type(key, __u32);
    __type(value, __u32);
} probe_outputs SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, SPROF_MAX_PROBES);
    __type(key, __u32);
    __type(value, __u64);
} hits_since_sample SEC(".maps");

struct probe_scratch {
    __u64 is_taken;
    struct piece piece;
};

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __type(key, __u32);
    __type(value, struct probe_scratch);
} probe_scratch SEC(".maps");

struct sprof_probe_state probes[SPROF_MAX_PROBES];
volatile bool probes_are_on;
volatile __u32 cpu_count;

/* The recorder may change these at any time. */
volatile __u32 copy_limit;
volatile __u32 blind_copy_limit; /* for a stack whose top is unknown, such as a coroutine's */

volatile bool trackers_are_on_threads;
volatile bool follows_frame_pointers;

static __u32 *own_mark(struct task_struct *task)
{
    return bpf_task_storage_get(&marks, task, 0, 0);
}

/* Threads from before the attach have only their leader's mark. */
static bool is_member(struct task_struct *task)
{
    const __u32 *mark = own_mark(task);
    if (!mark)
        mark = own_mark(task->group_leader);
    return mark && *mark == SPROF_MEMBER_SAMPLED;
}

SEC("tp_btf/sched_process_fork")
int BPF_PROG(follow_fork, struct task_struct *parent, struct task_struct *child)
{
    if (is_member(parent))
        bpf_task_storage_get(&marks, child, 0, BPF_LOCAL_STORAGE_GET_F_CREATE);
    return 0;
}

static bool has_events(struct task_struct *task)
{
    if (bpf_core_field_exists(task->perf_event_ctxp))
        return BPF_CORE_READ(task, perf_event_ctxp);
    return BPF_CORE_READ((struct task_struct___before_6_2 *)task, perf_event_ctxp[1]);
}

/* The kernel takes a task's events away when it executes a set-user-ID program. Nothing would
 * report that program's mappings, so its samples would get the old program's names. */
SEC("tp_btf/sched_process_exec")
int BPF_PROG(follow_exec, struct task_struct *task)
{
    __u32 *mark = own_mark(task);
    if (mark)
        *mark =
            !trackers_are_on_threads || has_events(task) ? SPROF_MEMBER_SAMPLED : SPROF_MEMBER_LEFT;
    return 0;
}

#ifdef SPROF_BPF_FOR_x86_64
#define COMPATIBILITY_CODE_SEGMENT 0x23

/* False for a 32-bit task. The kernel could add them to the sample, but takes far longer over it.
 */
static __always_inline bool copy_registers(const struct pt_regs *from, __u64 *to)
{
    *to++ = from->ax, *to++ = from->bx, *to++ = from->cx, *to++ = from->dx;
    *to++ = from->si, *to++ = from->di, *to++ = from->bp, *to++ = from->sp, *to++ = from->ip;
    *to++ = from->r8, *to++ = from->r9, *to++ = from->r10, *to++ = from->r11;
    *to++ = from->r12, *to++ = from->r13, *to++ = from->r14, *to++ = from->r15;
    return (__u16)from->cs != COMPATIBILITY_CODE_SEGMENT;
}

/* glibc and musl put a thread's control block at the top of its stack. It points to itself, which
 * Go's, in the heap, does not. */
static __u64 control_block(struct task_struct *task)
{
    __u64 address = task->thread.fsbase;
    __u64 self = 0;
    bpf_probe_read_user(&self, sizeof(self), (void *)address);
    return self == address ? address : 0;
}
#else
#define STATE_IS_32_BIT 0x10

static __always_inline bool copy_registers(const struct pt_regs *from, __u64 *to)
{
    bpf_probe_read_kernel(to, sizeof(from->regs), &from->regs);
    to[SPROF_PIECE_SP] = from->sp;
    to[SPROF_PIECE_PC] = from->pc;
    return !(from->pstate & STATE_IS_32_BIT);
}

static __u64 control_block(struct task_struct *task)
{
    return task->thread.uw.tp_value;
}
#endif

/* 0 when `sp` is not in the thread's own stack, or is too far down it. */
static __u64 stack_top(struct task_struct *task, __u64 sp)
{
    __u64 top = task->group_leader == task ? task->mm->start_stack : control_block(task);
    return top >= sp && top - sp <= SPROF_MAX_BPF_COPY ? top : 0;
}

/* These return 0, or the ring's refusal. */

static __always_inline long send(void *context, struct piece *piece, __u64 size)
{
    piece->header.size = size;
    long result = bpf_perf_event_output(context, &outputs, BPF_F_CURRENT_CPU, piece,
                                        sizeof(piece->header) + size);
    piece->header.flags &= ~SPROF_PIECE_IS_FIRST;
    return result;
}

/* Frame pointers may lead on where the copy does not. The kernel would follow them for every
 * sample, at the cost of a fault in code that keeps none. */
static __always_inline long send_chain(void *context, struct piece *piece)
{
    __u64 record[2] = {piece->header.registers[SPROF_PIECE_FP]};
    __u64 count = 0;
    while (follows_frame_pointers && count < SPROF_MAX_CHAIN &&
           bpf_probe_read_user(record, sizeof(record), (void *)record[0]) == 0)
        piece->chain[count++] = record[1];
    piece->header.flags |= SPROF_PIECE_IS_CHAIN;
    return send(context, piece, count * sizeof(__u64));
}

#define LEAST_HEAP_STACK (1ULL << 32)
#define USER_SPACE_END (1ULL << 47)

/* Whether the frame records lead on from this stack into another, as they do while Go works for a
 * goroutine on the thread's own stack. Data in the frame pointer is seldom read, as it may fault.
 */
static __always_inline bool chain_leaves_stack(__u64 fp, __u64 sp, __u64 top)
{
    for (int i = 0; i < SPROF_MAX_CHAIN && fp >= sp && fp < top; i++) {
        sp = fp + 1;
        if (bpf_probe_read_user(&fp, sizeof(fp), (void *)fp) != 0)
            return false;
    }
    __u64 record[2];
    if (fp % sizeof(fp) != 0 || fp < LEAST_HEAP_STACK || fp >= USER_SPACE_END ||
        bpf_probe_read_user(record, sizeof(record), (void *)fp) != 0)
        return false;
    /* A goroutine's first function has saved no frame pointer. */
    return record[0] == 0 ? record[1] != 0 : record[0] > fp && record[0] - fp < SPROF_MAX_BPF_COPY;
}

static __always_inline __u64 lesser(__u64 a, __u64 b)
{
    return a < b ? a : b;
}

/* No read here can fault a page in, so the target notices nothing. After one has failed, it goes
 * page by page, and passes over those that it cannot read. */
static __always_inline long send_stack(void *context, struct task_struct *task, struct piece *piece,
                                       __u16 flags)
{
    bool is_64_bit = copy_registers((void *)bpf_task_pt_regs(task), piece->header.registers);
    __u64 sp = piece->header.registers[SPROF_PIECE_SP];
    /* The kernel's own threads have none, even while they borrow a process's memory. */
    if (sp == 0)
        return 0;
    __u64 top = stack_top(task, sp);
    __u64 end = top ? lesser(top, sp + copy_limit) : sp + blind_copy_limit;
    piece->header.flags = flags | SPROF_PIECE_IS_FIRST | (end == top ? 0 : SPROF_PIECE_IS_LIMITED) |
                          (is_64_bit ? 0 : SPROF_PIECE_IS_32_BIT);
    piece->header.offset = 0;

    __u64 bottom = sp - SPROF_RED_ZONE;
    __u64 address = bottom;
    __u64 step = SPROF_PIECE_SIZE;
    for (int i = 0; i <= SPROF_MAX_COPY_PAGES && address < end; i++) {
        __u64 next = lesser((address & -SPROF_COPY_PAGE_SIZE) + step, end);
        __u64 size = ((next - address - 1) & (SPROF_PIECE_SIZE - 1)) + 1;
        if (bpf_probe_read_user(piece->bytes, size, (void *)address) == 0) {
            piece->header.offset = address - bottom;
            long result = send(context, piece, size);
            if (result != 0)
                return result;
        } else if (step == SPROF_PIECE_SIZE) {
            step = SPROF_COPY_PAGE_SIZE;
            continue;
        }
        address = next;
    }
    bool is_whole = end == top && step == SPROF_PIECE_SIZE && address != bottom;
    if (is_whole && !(follows_frame_pointers &&
                      chain_leaves_stack(piece->header.registers[SPROF_PIECE_FP], sp, top)))
        return 0;
    return send_chain(context, piece);
}

/* A full ring has counted one loss, which stands for the whole sample. */
static __always_inline int copy_stack(void *context, struct task_struct *task)
{
    __u32 zero = 0;
    struct piece *piece = bpf_map_lookup_elem(&scratch, &zero);
    return piece && task->mm && send_stack(context, task, piece, 0) == -ENOSPC ? DROP_SAMPLE
                                                                               : KEEP_SAMPLE;
}

/* A task that has been reaped has no id left to give its samples. */
static bool is_sampled(struct task_struct *task)
{
    return is_member(task) && task->exit_state == 0;
}

static __always_inline bool is_due(__u32 event, __u64 period)
{
    if (period <= 1)
        return period == 1;
    __u64 *hits = bpf_map_lookup_elem(&hits_since_sample, &event);
    if (!hits || ++*hits < period)
        return false;
    *hits -= period;
    return true;
}

/* NULL when as many threads were preempted on this CPU in the middle of a copy. */
static __always_inline struct probe_scratch *claim_scratch(__u32 cpu)
{
    for (__u32 i = 0; i < SPROF_PROBE_SCRATCH_A_CPU; i++) {
        __u32 index = cpu * SPROF_PROBE_SCRATCH_A_CPU + i;
        struct probe_scratch *own = bpf_map_lookup_elem(&probe_scratch, &index);
        if (own && __sync_val_compare_and_swap(&own->is_taken, 0, 1) == 0)
            return own;
    }
    return 0;
}

/* Runs at each hit of a probe, and writes the sample itself. Its cookie is the event's index. */
SEC("uprobe")
int probe(void *context)
{
    __u32 event = bpf_get_attach_cookie(context) % SPROF_MAX_PROBES;
    struct sprof_probe_state *state = &probes[event];
    if (!probes_are_on)
        return 0;
    __sync_fetch_and_add(&state->hits, 1);
    if (!is_due(event, state->period))
        return 0;
    __u32 cpu = bpf_get_smp_processor_id();
    struct probe_scratch *own = state->copies_stack ? claim_scratch(cpu) : 0;
    if (own) {
        long result =
            send_stack(context, bpf_get_current_task_btf(), &own->piece, SPROF_PIECE_IS_OF_PROBE);
        own->is_taken = 0;
        if (result == -ENOSPC)
            return 0;
    }
    bpf_perf_event_output(context, &probe_outputs, event * cpu_count + cpu, state, 0);
    return 0;
}

SEC("perf_event")
int filter(void *context)
{
    (void)context;
    return is_sampled(bpf_get_current_task_btf()) ? KEEP_SAMPLE : DROP_SAMPLE;
}

SEC("perf_event")
int copy(void *context)
{
    return copy_stack(context, bpf_get_current_task_btf());
}

SEC("perf_event")
int filter_and_copy(void *context)
{
    struct task_struct *task = bpf_get_current_task_btf();
    return is_sampled(task) ? copy_stack(context, task) : DROP_SAMPLE;
}

/* For a sleeping thread. Before Linux 6.1 an iterator would visit every task of the machine; there
 * the field is missing, and this does not load. */
SEC("iter/task")
int read_registers(struct bpf_iter__task *context)
{
    struct task_struct *task = context->task;
    __u64 registers[SPROF_PIECE_REGISTERS];
    if (bpf_core_field_size(((struct bpf_iter_aux_info *)0)->task.pid) > 0 && task &&
        copy_registers((void *)bpf_task_pt_regs(task), registers))
        bpf_seq_write(context->meta->seq, registers, sizeof(registers));
    return 0;
}
