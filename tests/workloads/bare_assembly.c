/* bare_assembly SCENARIO 0: stops for its tracer, then runs x86-64 assembly whose CFI is missing or
 * reads below the stack pointer. */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#ifdef __x86_64__
#define FUNCTION(name, body)                                                                       \
    __asm__(".text; .p2align 4; .type " #name ", @function; " #name ": " body "; .size " #name     \
            ", .-" #name);                                                                         \
    void name(long count)

FUNCTION(leaf, "1: dec %rdi; jg 1b; ret");
FUNCTION(pushing, "push %rbp; push %r12; pushfq; xor %ebp, %ebp; call leaf;"
                  "popfq; pop %r12; pop %rbp; ret");
FUNCTION(spilling, "sub $24, %rsp; mov %rbp, 8(%rsp); mov %rdi, %rbp; call pushing;"
                   "mov 8(%rsp), %rbp; lea 24(%rsp), %rsp; ret");
FUNCTION(aligning, "push %rbx; mov %rsp, %rbx; and $-64, %rsp; sub %rdi, %rsp; sub %rdi, %rsp;"
                   "and $-16, %rsp; call spilling; mov %rbx, %rsp; pop %rbx; ret");
FUNCTION(switching, "push %rbx; lea 2f(%rip), %rax; test %rdi, %rdi; jz 3f; jmp *%rax; .p2align 4;"
                    "2: push %rax; push %rax; call leaf; add $16, %rsp; 3: pop %rbx; ret");
/* The call that never returns is followed by a path with a shallower stack. */
FUNCTION(failing, "test %rdi, %rdi; js 2f; jmp 1f; 2: push %rax; call abort;"
                  "1: push %rbx; call leaf; pop %rbx; ret");
FUNCTION(jumping, "push %rbx; call leaf; pop %rbx; jmp pushing");

/* As OpenSSL's SHA-512 for AVX2. */
FUNCTION(moving, ".cfi_startproc; mov %rsp, %rax; .cfi_def_cfa_register %rax;"
                 "push %rbp; .cfi_offset %rbp, -16; sub $1312, %rsp; and $-2048, %rsp;"
                 "add $1152, %rsp; mov %rax, 152(%rsp); xor %ebp, %ebp; mov %rax, -8(%rsp);"
                 /* The CFA is 8 more than the word at -8(%rsp). */
                 ".cfi_escape 0x0f, 5, 0x77, 0x78, 0x06, 0x23, 8;"
                 "1: mov %rax, -136(%rsp); lea -128(%rsp), %rsp; dec %rdi; jg 1b;"
                 "mov -8(%rax), %rbp; .cfi_def_cfa %rax, 8; .cfi_restore %rbp;"
                 "mov %rax, %rsp; .cfi_def_cfa_register %rsp; ret; .cfi_endproc");

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    raise(SIGSTOP);
    if (strcmp(argv[1], "moving") == 0) {
        moving(9);
        _exit(0);
    }
    aligning(8);
    switching(2);
    failing(2);
    jumping(2);
    _exit(0);
}
#else
int main(void)
{
    return 2;
}
#endif
