/* What the BPF program writes to a CPU's ring just before the kernel writes the sample there: the
 * thread's stack, in pieces, lowest first. A page that cannot be read is in no piece. */
#ifndef SPROF_BPF_PIECE_H
#define SPROF_BPF_PIECE_H

#include <linux/types.h>

#define SPROF_COPY_PAGE_SIZE 4096
#define SPROF_PIECE_SIZE (4 * SPROF_COPY_PAGE_SIZE) /* at most */
#define SPROF_MAX_CHAIN 127
#define SPROF_MAX_BPF_COPY (1 << 20)
/* The stack pointer and the red zone may lie anywhere in a page. */
#define SPROF_MAX_COPY_PAGES (SPROF_MAX_BPF_COPY / SPROF_COPY_PAGE_SIZE + 2)

/* The red zone is the bytes below the stack pointer that a function may use. The registers are
 * those that unwinding needs, in the order of a kernel's sample. */
#if defined(__x86_64__) || defined(SPROF_BPF_FOR_x86_64)
#define SPROF_RED_ZONE 128
#define SPROF_PIECE_REGISTERS 17
#define SPROF_PIECE_FP 6
#define SPROF_PIECE_SP 7
#define SPROF_PIECE_PC 8
#else
#define SPROF_RED_ZONE 0
#define SPROF_PIECE_REGISTERS 33
#define SPROF_PIECE_FP 29
#define SPROF_PIECE_SP 31
#define SPROF_PIECE_PC 32
#endif

struct sprof_piece_header {
    __u64 registers[SPROF_PIECE_REGISTERS];
    __u32 offset; /* from the bottom of the red zone */
    __u16 size;
    __u16 flags;
};

enum sprof_piece_flag {
    SPROF_PIECE_IS_FIRST = 1 << 0,
    SPROF_PIECE_IS_LIMITED =
        1 << 1, /* the copy ends at a limit on its size, not at the stack's top */
    SPROF_PIECE_IS_CHAIN =
        1 << 2, /* ends an incomplete copy: the return addresses along frame pointers */
    SPROF_PIECE_IS_32_BIT = 1 << 3,
    /* A probe runs in a thread, which others may interrupt on its CPU between two pieces. */
    SPROF_PIECE_IS_OF_PROBE = 1 << 4,
};

#define SPROF_MAX_PROBES 256
#define SPROF_PROBE_SCRATCH_A_CPU 32

struct sprof_probe_state {
    __u64 hits;
    __u64 period; /* 0 when it takes no samples */
    __u64 copies_stack;
};

/* The value of a process's mark. */
enum sprof_membership {
    SPROF_MEMBER_SAMPLED,
    SPROF_MEMBER_AWAITS_EXEC,
    SPROF_MEMBER_LEFT
};

#endif
