#include "sprof/stack_end.h"

const char *sprof_stack_cut_advice(enum sprof_stack_end end, bool copied_by_bpf)
{
    static const char *const advice[SPROF_STACK_END_COUNT] = {
        [SPROF_STACK_CUT_COPY] =
            "are deeper than the stack copy: record as root or with CAP_PERFMON and CAP_BPF, which "
            "copies up to 1 MiB, or build with -fno-omit-frame-pointer",
        [SPROF_STACK_CUT_NO_CFI] = "end in code without unwind information: build it with "
                                   "-fasynchronous-unwind-tables",
        [SPROF_STACK_CUT_NO_FILE] = "end in code whose file was out of reach: record as a user who "
                                    "can read it, or for a perf.data give --symfs",
        [SPROF_STACK_CUT_INVALID] = "end at a frame that made no sense, as on a coroutine's stack",
        [SPROF_STACK_CUT_DEPTH] = "are deeper than sprof's limit on frames",
        [SPROF_STACK_CUT_SHED] = "were cut because the recorder was too busy: lower the rate (-F)",
        [SPROF_STACK_CUT_DAMAGE] = "have their callers in a damaged part of the recording",
        [SPROF_STACK_CUT_NO_REGISTERS] = "had no user registers to unwind from",
        [SPROF_STACK_CUT_CHAIN] =
            "end where their frame pointers do: build with -fno-omit-frame-pointer, or record with "
            "stack copies (--unwind auto, and no precise event)",
        [SPROF_STACK_CUT_PAGE] =
            "end at a stack page that was not in memory, as while a process starts or behind an "
            "unused buffer; with the right to ptrace the target, sprof maps such pages in",
        [SPROF_STACK_CUT_HARDWARE] = "are deeper than the CPU's record of calls, or began before "
                                     "the attach: record with --unwind auto",
    };
    if (end == SPROF_STACK_CUT_COPY && copied_by_bpf)
        return "are deeper than the stack copy, which holds at most 1 MiB: build with "
               "-fno-omit-frame-pointer";
    return end < SPROF_STACK_END_COUNT ? advice[end] : "are cut for a reason that is new to sprof";
}
