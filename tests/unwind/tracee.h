/* Single-steps a workload and makes a sample at every instruction. The true stack is known from
 * the calls, returns and signals seen on the way. */
#ifndef SPROF_TESTS_TRACEE_H
#define SPROF_TESTS_TRACEE_H

#include <check.h>
#include <sys/types.h>

#include "unwind/arch.h"
#include "unwind/unwind.h"

/* Check's assertions each cost a system call, even when they pass. */
#define require(condition, ...) ((condition) ? (void)0 : ck_abort_msg(__VA_ARGS__))

enum {
    MAX_TRACED_DEPTH = 256,
    MAX_TRACED_STACK = 256 << 10
};

struct snapshot {
    struct sprof_raw_sample sample; /* with the whole stack, and the chain as a kernel walks it */
    uint64_t registers[SPROF_REG_COUNT];
    uint64_t chain[MAX_TRACED_DEPTH];
};

struct true_frame {
    struct sprof_user_frame frame;
    uint64_t sp; /* the stack pointer when it resumes */
};

struct tracee {
    pid_t pid;
    void *ptrace_context; /* libunwind's */
    struct sprof_process process;
    struct snapshot now;
    uint64_t value[SPROF_REG_COUNT];             /* by DWARF number */
    struct true_frame callers[MAX_TRACED_DEPTH]; /* outermost first */
    uint32_t caller_count;
    uint8_t stack[MAX_TRACED_STACK];
};

struct unwound {
    struct sprof_user_frame items[MAX_TRACED_DEPTH];
    uint32_t count;
    enum sprof_stack_end end;
};

/* Both last to the end of the test. Tracees share their images, as processes in a recording do. */
struct tracee *trace_from_exec(const char *program, const char *scenario);
struct tracee *trace_scenario(const char *program, const char *scenario);

/* False once it has exited. */
bool step_tracee(struct tracee *tracee);
void end_tracee(struct tracee *tracee);

/* With the test's one unwinder. */
struct unwound unwind_sample(const struct sprof_process *process,
                             const struct sprof_raw_sample *sample, uint32_t limit);
struct unwound unwind_tracee(const struct tracee *tracee);
struct sprof_unwinder *test_unwinder(void);

/* Asserts that the frames are the innermost true ones, with none dropped or invented. */
void assert_true_frames(const struct tracee *tracee, const struct unwound *unwound);

/* Asserts that they are also all of them. */
void assert_whole_stack(const struct tracee *tracee, const struct unwound *unwound);

/* Where a register is in `tracee->now`. */
uint64_t *sampled_register(struct tracee *tracee, unsigned number);

#endif
