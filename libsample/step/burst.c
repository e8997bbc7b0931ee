#include "step/burst.h"

#include <linux/rseq.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "step/arch.h"
#include "support/clock.h"

/* For a machine so busy that each step waits for a CPU. */
#define LONGEST_BURST_NS (100 * SPROF_NS_PER_MS)

enum {
    MAX_STEPS = 1024,
    GET_RSEQ_CONFIGURATION = 0x420f /* a ptrace request that older headers lack */
};

/* Where the thread announces its restartable sequences. 0 when it has none, or before Linux 5.13.
 */
static uint64_t find_rseq_area(const struct sprof_tracee *tracee)
{
    uint64_t area = 0; /* the first field of the answer */
    syscall(SYS_ptrace, GET_RSEQ_CONFIGURATION, tracee->tid, sizeof(area), &area);
    return area;
}

/* From a stop in there, the kernel resumes the thread at the sequence's abort handler. */
static bool is_in_restartable_sequence(const struct sprof_tracee *tracee, uint64_t rseq_area,
                                       uint64_t ip)
{
    uint64_t descriptor = 0;
    if (rseq_area != 0)
        sprof_tracee_read(tracee, rseq_area + offsetof(struct rseq, rseq_cs), &descriptor,
                          sizeof(descriptor));
    struct rseq_cs sequence;
    return descriptor != 0 &&
           sprof_tracee_read(tracee, descriptor, &sequence, sizeof(sequence)) == sizeof(sequence) &&
           ip - sequence.start_ip < sequence.post_commit_offset;
}

/* Read anew each time, since code may be rewritten. */
static struct sprof_step_instruction fetch(const struct sprof_tracee *tracee, uint64_t ip)
{
    uint8_t code[SPROF_LONGEST_INSTRUCTION];
    return sprof_step_decode(code, sprof_tracee_read(tracee, ip, code, sizeof(code)));
}

/* False when the instruction cannot have led to `to`. */
static bool note_move(struct sprof_burst *burst, struct sprof_step_instruction instruction,
                      uint64_t from, uint64_t to)
{
    bool went_onward = to == from + instruction.length;
    if (instruction.flow == SPROF_STEP_ONWARD || instruction.flow == SPROF_STEP_REPEATS)
        return went_onward || (instruction.flow == SPROF_STEP_REPEATS && to == from);
    if (instruction.flow == SPROF_STEP_CONDITIONAL && went_onward)
        return true;
    memmove(burst->branches + 1, burst->branches, burst->branch_count++ * sizeof(*burst->branches));
    burst->branches[0] =
        (struct perf_branch_entry){.from = from, .to = to, .type = instruction.branch_type & 0xfU};
    return true;
}

/* False when the history does not lead to `registers`. */
static bool follow(struct sprof_tracee *tracee, struct sprof_step_registers *registers,
                   struct sprof_burst *burst)
{
    uint64_t rseq_area = find_rseq_area(tracee);
    uint64_t deadline_ns = sprof_clock_ns(CLOCK_MONOTONIC) + LONGEST_BURST_NS;
    for (int steps = 0; steps < MAX_STEPS && burst->branch_count < SPROF_BURST_BRANCHES; steps++) {
        uint64_t from = registers->values[SPROF_REG_PC];
        struct sprof_step_instruction instruction = fetch(tracee, from);
        if (tracee->state != SPROF_TRACEE_HELD || instruction.flow == SPROF_STEP_UNSAFE ||
            is_in_restartable_sequence(tracee, rseq_area, from) ||
            sprof_clock_ns(CLOCK_MONOTONIC) > deadline_ns)
            break;
        sprof_tracee_step(tracee);
        if (tracee->state == SPROF_TRACEE_GONE ||
            !sprof_step_read_registers(tracee->tid, registers))
            return false;
        uint64_t to = registers->values[SPROF_REG_PC];
        bool has_run = tracee->state == SPROF_TRACEE_HELD || to != from;
        if (has_run && !note_move(burst, instruction, from, to))
            return false;
    }
    return true;
}

/* A sample has them in the order of their bits in its mask. */
static void store_registers(const struct sprof_step_registers *registers, struct sprof_burst *burst)
{
    for (int i = 0; i < SPROF_REG_COUNT; i++) {
        int place = 0;
        for (int other = 0; other < SPROF_REG_COUNT; other++)
            place += sprof_arch_sample_bits[other] < sprof_arch_sample_bits[i];
        burst->registers[place] = registers->values[i];
    }
    burst->ip = registers->values[SPROF_REG_PC];
}

void sprof_burst_run(struct sprof_tracee *tracee, uint32_t stack_copy_size,
                     struct sprof_burst *burst)
{
    burst->branch_count = 0;
    burst->stack_size = 0;
    struct sprof_step_registers registers;
    if (!sprof_step_read_registers(tracee->tid, &registers) || !follow(tracee, &registers, burst)) {
        burst->branch_count = 0;
        return;
    }
    store_registers(&registers, burst);
    burst->stack_size = (uint32_t)sprof_tracee_read(tracee, registers.values[SPROF_REG_SP],
                                                    burst->stack, stack_copy_size);
}
