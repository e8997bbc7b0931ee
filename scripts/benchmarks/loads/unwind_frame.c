/* Unwinds its own stack again and again, and prints the ns a frame for libunwind with its cache and
 * for sprof. */
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <stdio.h>
#include <unistd.h>

#include "host/live.h"
#include "host/scan.h"
#include "support/clock.h"
#include "unwind/arch.h"
#include "unwind/unwind.h"

enum {
    FRAMES = 35,
    MAX_FRAMES = 64,
    ROUNDS = 5000,
    REGISTER_BITS = 64
};

static const char *stack_top;

static uint32_t count_by_libunwind(unw_context_t *context)
{
    unw_cursor_t cursor;
    unw_init_local(&cursor, context);
    uint32_t count = 1;
    while (unw_step(&cursor) > 0)
        count++;
    return count;
}

/* libunwind numbers registers as DWARF does, and a sample lists them by the kernel's numbers. */
static struct sprof_raw_sample sample_of(unw_context_t *context, uint64_t *registers)
{
    unw_cursor_t cursor;
    unw_init_local(&cursor, context);
    uint64_t mask = sprof_unwind_register_mask();
    for (int i = 0; i < SPROF_REG_COUNT; i++) {
        uint64_t lower_bits = mask & ((UINT64_C(1) << sprof_arch_sample_bits[i]) - 1);
        unw_get_reg(&cursor, i, &registers[__builtin_popcountll(lower_bits)]);
    }
    unw_word_t sp;
    unw_get_reg(&cursor, UNW_REG_SP, &sp);
    return (struct sprof_raw_sample){.register_abi = PERF_SAMPLE_REGS_ABI_64,
                                     .register_mask = mask,
                                     .registers = registers,
                                     .stack = (const uint8_t *)sp,
                                     .stack_size = (uintptr_t)stack_top - sp};
}

static __attribute__((noinline)) int compare(const struct sprof_process *process,
                                             struct sprof_unwinder *unwinder)
{
    unw_context_t context;
    unw_getcontext(&context);
    uint64_t registers[REGISTER_BITS];
    struct sprof_raw_sample sample = sample_of(&context, registers);
    struct sprof_user_frame items[MAX_FRAMES];
    struct sprof_frames frames = {.items = items, .limit = MAX_FRAMES};
    sprof_unwind(unwinder, process, &sample, &frames);
    if (frames.end != SPROF_STACK_WHOLE || frames.count != count_by_libunwind(&context)) {
        fputs("the two unwinders disagree\n", stderr);
        return 1;
    }
    uint64_t start_ns = sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < ROUNDS; i++)
        count_by_libunwind(&context);
    uint64_t middle_ns = sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (int i = 0; i < ROUNDS; i++)
        sprof_unwind(unwinder, process, &sample, &frames);
    uint64_t end_ns = sprof_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    double steps = (double)ROUNDS * frames.count;
    printf("%f %f\n", (double)(middle_ns - start_ns) / steps, (double)(end_ns - middle_ns) / steps);
    return 0;
}

static __attribute__((noinline)) int descend(int frames, const struct sprof_process *process,
                                             struct sprof_unwinder *unwinder)
{
    volatile int status =
        frames > 0 ? descend(frames - 1, process, unwinder) : compare(process, unwinder);
    return status;
}

int main(int argc, char **argv)
{
    stack_top = (const char *)(argv + argc);
    unw_set_caching_policy(unw_local_addr_space, UNW_CACHE_GLOBAL);
    static struct sprof_tasks tasks;
    static struct sprof_run run;
    struct sprof_host *host = sprof_live_host_new((struct sprof_live_host_options){0}, &run);
    if (!host)
        return 1;
    sprof_tasks_init(&tasks, host);
    struct sprof_unwinder *unwinder = sprof_unwinder_new();
    struct sprof_task *self = sprof_scan_process(&tasks, getpid(), &run)
                                  ? sprof_tasks_get(&tasks, getpid(), getpid())
                                  : NULL;
    int status = self && unwinder ? descend(FRAMES, &self->group->process, unwinder) : 1;
    sprof_live_host_free(host);
    sprof_tasks_clear(&tasks);
    sprof_unwinder_free(unwinder);
    return status;
}
