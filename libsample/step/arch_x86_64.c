#include <Zydis/Zydis.h>
#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

#include "step/arch.h"

enum {
    CODE_SEGMENT_64 = 0x33,
    TRAP_FLAG = 0x100,
    MOV_TO_SEGMENT = 0x8e,
    RESTART_UNLESS_HANDLED = 514 /* the kernel's ERESTARTNOHAND */
};

const char *const sprof_step_unsupported_arch = NULL;

static bool is_unsafe(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    /* These would show the trap flag to the program, or make the kernel leave it set. */
    case ZYDIS_MNEMONIC_PUSHF:
    case ZYDIS_MNEMONIC_PUSHFQ:
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFQ:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
    /* A trap aborts a transaction, and does not reach into an enclave. */
    case ZYDIS_MNEMONIC_XBEGIN:
    case ZYDIS_MNEMONIC_ENCLU:
        return true;
    /* A load of SS holds the trap back until after the next instruction. */
    case ZYDIS_MNEMONIC_MOV:
        return decoded->opcode == MOV_TO_SEGMENT;
    default:
        return decoded->meta.category == ZYDIS_CATEGORY_SYSCALL ||
               decoded->meta.category == ZYDIS_CATEGORY_INTERRUPT ||
               decoded->meta.isa_ext == ZYDIS_ISA_EXT_RTM ||
               decoded->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR;
    }
}

static uint8_t branch_type_of(const ZydisDecodedInstruction *decoded)
{
    bool is_direct = decoded->raw.imm[0].is_relative;
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
        return PERF_BR_COND;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return is_direct ? PERF_BR_UNCOND : PERF_BR_IND;
    case ZYDIS_CATEGORY_CALL:
        return is_direct ? PERF_BR_CALL : PERF_BR_IND_CALL;
    case ZYDIS_CATEGORY_RET:
        return PERF_BR_RET;
    default:
        return PERF_BR_UNKNOWN;
    }
}

struct sprof_step_instruction sprof_step_decode(const uint8_t *code, size_t size)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecodedInstruction decoded;
    if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code, size, &decoded)) ||
        is_unsafe(&decoded))
        return (struct sprof_step_instruction){.flow = SPROF_STEP_UNSAFE};
    struct sprof_step_instruction instruction = {SPROF_STEP_ONWARD, decoded.length,
                                                 branch_type_of(&decoded)};
    if (instruction.branch_type == PERF_BR_COND)
        instruction.flow = SPROF_STEP_CONDITIONAL;
    else if (instruction.branch_type != PERF_BR_UNKNOWN)
        instruction.flow = SPROF_STEP_TRANSFER;
    else if (decoded.attributes &
             (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
        instruction.flow = SPROF_STEP_REPEATS;
    return instruction;
}

static bool get_registers(int32_t tid, struct user_regs_struct *user)
{
    return ptrace(PTRACE_GETREGS, tid, NULL, user) == 0 && user->cs == CODE_SEGMENT_64;
}

static bool is_in_system_call(const struct user_regs_struct *user)
{
    return (int64_t)user->orig_rax >= 0;
}

bool sprof_step_read_registers(int32_t tid, struct sprof_step_registers *registers)
{
    struct user_regs_struct user;
    if (!get_registers(tid, &user))
        return false;
    *registers = (struct sprof_step_registers){
        {user.rax, user.rdx, user.rcx, user.rbx, user.rsi, user.rdi, user.rbp, user.rsp, user.r8,
         user.r9, user.r10, user.r11, user.r12, user.r13, user.r14, user.r15, user.rip}};
    return true;
}

bool sprof_step_can_start(int32_t tid)
{
    struct user_regs_struct user;
    return get_registers(tid, &user) && !is_in_system_call(&user) && !(user.eflags & TRAP_FLAG);
}

void sprof_step_undo_interruption(int32_t tid)
{
    struct user_regs_struct user;
    /* An interrupted close has freed its descriptor all the same. */
    if (!get_registers(tid, &user) || !is_in_system_call(&user) || (int64_t)user.rax != -EINTR ||
        user.orig_rax == SYS_close)
        return;
    user.rax = (uint64_t)-RESTART_UNLESS_HANDLED;
    ptrace(PTRACE_SETREGS, tid, NULL, &user);
}
