#include "sprof/stack_end.h"

#include <string.h>

#include "analysis/sampling.h"
#include "sprof/recorder.h"

enum {
    /* The BPF program copies 2 MiB for each millisecond of the period, and 1 MiB at most. */
    FULL_COPY_PERIOD_NS = 500000
};

static bool rate_limits_copy(const struct sprof_run *run)
{
    for (uint32_t i = 0; i < run->event_count; i++) {
        uint64_t period_ns = sprof_period_ns(&run->events[i]);
        if (period_ns > 0 && period_ns < FULL_COPY_PERIOD_NS)
            return true;
    }
    return false;
}

#define DEEPER "are deeper than the stack copy"
#define AS_ROOT DEEPER ": record as root or with CAP_PERFMON and CAP_BPF, which copies up to 1 MiB"
#define AT_HIGH_RATE DEEPER ", which is smaller at high rates: "
#define NO_REGISTERS "had no user registers to unwind from, or not the one that a frame needs"
#define UNSAMPLED                                                                                  \
    "are unknown: the thread ended before a look at it, or was awake with no CPU sample"
#define TOO_BUSY "were cut because the recorder was too busy: "
#define AT_LIMIT DEEPER ", which holds at most 1 MiB, or 256 KiB of a coroutine's stack"

/* Only C and its like have a flag that would add frame pointers. */
static const char *copy_advice(const struct sprof_run *run, bool has_flag)
{
    const char *recorder = sprof_run_property(run, SPROF_PROPERTY_RECORDER);
    if (recorder && strstr(recorder, "perf "))
        return DEEPER ": record with --call-graph dwarf,65528, or with sprof as root";
    if (sprof_run_property(run, SPROF_PROPERTY_STACK_SIZE))
        return DEEPER ": record without --stack-size, and as root for up to 1 MiB";
    if (sprof_stack_copy_of(run) != SPROF_COPIED_BY_BPF)
        return has_flag ? AS_ROOT ", or build with -fno-omit-frame-pointer" : AS_ROOT;
    if (rate_limits_copy(run))
        return sprof_rate_option_of(run) == SPROF_RATE_BY_PERIOD
                   ? AT_HIGH_RATE "raise the period (-c) to 500000 or more"
                   : AT_HIGH_RATE "lower the rate (-F) to 2000 or less";
    return has_flag ? AT_LIMIT ": build with -fno-omit-frame-pointer" : AT_LIMIT;
}

static bool root_would_get_registers(const struct sprof_run *run)
{
    for (uint32_t i = 0; i < run->event_count; i++)
        if (sprof_event_unit(&run->events[i]) == SPROF_UNIT_WALL_NS)
            return sprof_stack_copy_of(run) != SPROF_COPIED_BY_BPF;
    return false;
}

/* NULL where the usual advice holds. */
static const char *advice_for_code(enum sprof_stack_end end, enum sprof_cut_code code)
{
    bool lacks_frame = end == SPROF_STACK_CUT_NO_CFI || end == SPROF_STACK_CUT_CHAIN;
    if (code == SPROF_CUT_IN_CGO && (lacks_frame || end == SPROF_STACK_CUT_INVALID))
        return "end where Go called C that reuses the frame pointer, so the Go callers' totals are "
               "low: build that C, and the libraries that it calls, with -fno-omit-frame-pointer";
    if (code == SPROF_CUT_IN_GO && end == SPROF_STACK_CUT_CHAIN)
        return "end where Go's frame pointers do: record with stack copies (--unwind auto, and no "
               "precise event)";
    if (code == SPROF_CUT_IN_GO && (lacks_frame || end == SPROF_STACK_CUT_INVALID))
        return "end where Go's runtime changed stacks, so the totals of the goroutines' functions "
               "leave out that work";
    if (!lacks_frame)
        return NULL;
    switch (code) {
    case SPROF_CUT_IN_JIT:
        return "end in JIT code with no frame that could be trusted, so its callers' totals are "
               "low: have the runtime keep frame pointers";
    case SPROF_CUT_IN_BARE_JVM:
        return "end in Java code that keeps no frame pointers, so its callers' totals are low: run "
               "java with -XX:+PreserveFramePointer";
    case SPROF_CUT_IN_FRAMED_JIT:
        return "end in generated code that may have had no frame just then, as on entering or "
               "leaving a function, so its callers' totals are that much low";
    default:
        return NULL;
    }
}

const char *sprof_stack_cut_advice(enum sprof_stack_end end, const struct sprof_run *run,
                                   enum sprof_cut_code code)
{
    static const char *const advice[SPROF_STACK_END_COUNT] = {
        [SPROF_STACK_CUT_NO_CFI] =
            "end in code without unwind information: build it with "
            "-fasynchronous-unwind-tables, or give its assembly .cfi directives",
        [SPROF_STACK_CUT_NO_FILE] = "end in code whose file was out of reach: record as a user who "
                                    "can read it, or for a perf.data give --symfs",
        [SPROF_STACK_CUT_INVALID] = "end at a frame that made no sense, as where hand-written "
                                    "assembly has wrong CFI or changes stacks",
        [SPROF_STACK_CUT_DEPTH] = "are deeper than sprof's limit on frames",
        [SPROF_STACK_CUT_SHED] = TOO_BUSY "lower the rate (-F)",
        [SPROF_STACK_CUT_DAMAGE] = "have their callers in a damaged part of the recording",
        [SPROF_STACK_CUT_NO_REGISTERS] = NO_REGISTERS,
        [SPROF_STACK_CUT_WOKEN] = "are of waits that were over before their stacks could be read, "
                                  "so the callers of very short waits have too little",
        [SPROF_STACK_CUT_UNSAMPLED] =
            UNSAMPLED ", as in the kernel, or may not be traced; record as root",
        [SPROF_STACK_CUT_CHAIN] =
            "end where their frame pointers do: build with -fno-omit-frame-pointer, or record with "
            "stack copies (--unwind auto, and no precise event)",
        [SPROF_STACK_CUT_PAGE] =
            "end at a stack page that was not in memory, as while a process starts or behind an "
            "unused buffer; with the right to ptrace the target, sprof maps such pages in",
        [SPROF_STACK_CUT_HARDWARE] = "are deeper than the CPU's record of calls, or began before "
                                     "the attach: record with --unwind auto",
    };
    if (end == SPROF_STACK_CUT_COPY)
        return copy_advice(run, code <= SPROF_CUT_IN_OTHER);
    if (end == SPROF_STACK_CUT_SHED && (sprof_rate_option_of(run) & SPROF_RATE_BY_PERIOD))
        return TOO_BUSY "raise the period (-c)";
    if (end == SPROF_STACK_CUT_NO_REGISTERS && root_would_get_registers(run))
        return NO_REGISTERS ": root gets those of waiting threads too";
    if (end == SPROF_STACK_CUT_UNSAMPLED && sprof_stack_copy_of(run) == SPROF_COPIED_BY_BPF)
        return UNSAMPLED ", which a higher rate (-F) makes rarer";
    const char *special = advice_for_code(end, code);
    if (special)
        return special;
    return end < SPROF_STACK_END_COUNT ? advice[end] : "are cut for a reason that is new to sprof";
}
