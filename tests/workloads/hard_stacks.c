/* hard_stacks SCENARIO MILLISECONDS: burns that much CPU time under a stack that is hard to unwind.
 * With 0 it stops for its tracer, and then goes through the scenario once, briefly. */
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#ifdef __clang__
#define FRAME __attribute__((noinline)) static
#else
#define FRAME __attribute__((noipa)) static
#endif

/* After a call, this keeps it from becoming a jump, and `data` from being optimised away. */
#define KEEP(data) __asm__ volatile("" : : "r"(data) : "memory")

static long budget_ms;
static long rounds = 1;

static int has_time_left(void)
{
    struct timespec used;
    return budget_ms > 0 && clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used) == 0 &&
           used.tv_sec * 1000 + used.tv_nsec / 1000000 < budget_ms;
}

FRAME void spin(void)
{
    do {
        for (long i = rounds * 100; i > 0; i -= 10)
            KEEP(i);
    } while (has_time_left());
}

FRAME int compare(const void *a, const void *b)
{
    spin();
    return *(const int *)a - *(const int *)b;
}

FRAME void run_qsort(void)
{
    int numbers[] = {3, 1, 2};
    qsort(numbers, 3, sizeof(*numbers), compare);
    KEEP(numbers);
}

FRAME void handler(int number)
{
    spin();
    KEEP(number);
}

FRAME void run_signal(void)
{
    signal(SIGUSR1, handler);
    KEEP(raise(SIGUSR1));
}

/* The coarse clock is in the vDSO whatever the machine's clock source. */
FRAME void run_vdso(void)
{
    struct timespec now;
    do {
        for (long i = rounds; i > 0; i--)
            clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    } while (has_time_left());
}

FRAME void grow(size_t size)
{
    char *bytes = alloca(size);
    KEEP(bytes);
    spin();
    KEEP(bytes);
}

/* Both together make gcc describe the frame by an expression. */
FRAME void realign(size_t size)
{
    _Alignas(64) char aligned[64];
    char *bytes = alloca(size);
    KEEP(aligned);
    grow(size);
    KEEP(bytes);
}

FRAME void run_alloca(void)
{
    grow(1000 + (size_t)rounds % 2);
    KEEP(0);
}

FRAME void run_realign(void)
{
    realign(100 + (size_t)rounds % 2);
    KEEP(0);
}

FRAME void run_plt(void)
{
    do {
        for (long i = rounds + 1; i > 0; i--)
            KEEP(pthread_getconcurrency());
    } while (has_time_left());
}

FRAME void run_kernel(void)
{
    do {
        for (long i = rounds / 10; i >= 0; i--)
            syscall(SYS_getppid);
    } while (has_time_left());
}

FRAME _Noreturn void finish(void)
{
    spin();
    _exit(0);
}

FRAME void run_noreturn(void)
{
    finish();
}

#define RECURSION(name, bytes)                                                                     \
    FRAME void name(int depth)                                                                     \
    {                                                                                              \
        char frame[bytes];                                                                         \
        /* The kernel's copy stops at a page that was never touched. */                            \
        for (size_t i = 0; i < sizeof(frame); i += 2048)                                           \
            frame[i] = 0;                                                                          \
        KEEP(frame);                                                                               \
        if (depth > 1)                                                                             \
            name(depth - 1);                                                                       \
        else                                                                                       \
            spin();                                                                                \
        KEEP(frame);                                                                               \
    }

RECURSION(small_frame, 144)
RECURSION(medium_frame, 1024)
RECURSION(huge_frame, 32768)

FRAME void run_deep(void)
{
    small_frame(100);
    KEEP(0);
}

FRAME void run_too_deep(void)
{
    medium_frame(200);
    KEEP(0);
}

/* In a new thread, and with no call, nothing touches even the page of the stack pointer. */
FRAME void *untouched_frame(void *unused)
{
    char frame[12288];
    for (;;)
        KEEP(frame);
    return unused;
}

FRAME void run_untouched(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, untouched_frame, NULL);
    usleep((useconds_t)budget_ms * 1000);
}

FRAME void run_huge(void)
{
    huge_frame(4);
    KEEP(0);
}

FRAME void *thread_main(void *unused)
{
    run_huge();
    return unused;
}

FRAME void run_thread(void)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, thread_main, NULL) != 0 || pthread_join(thread, NULL) != 0)
        abort();
}

FRAME void jump_back(jmp_buf target)
{
    longjmp(target, 1);
}

FRAME void run_longjmp(void)
{
    jmp_buf target;
    if (setjmp(target) == 0)
        jump_back(target);
}

/* Machine code that calls its argument, with a frame pointer and without. */
#ifdef __x86_64__
static const uint8_t framed_code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
static const uint8_t frameless_code[] = {0x50, 0xff, 0xd7, 0x58, 0xc3};
#else
static const uint32_t framed_code[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};
static const uint32_t frameless_code[] = {0xf81f0ffe, 0xd63f0000, 0xf84107fe, 0xd65f03c0};
#endif

static char *code_page;

FRAME void call_generated(const void *code, size_t size)
{
    memcpy(code_page, code, size);
    __builtin___clear_cache(code_page, code_page + size);
    ((void (*)(void (*)(void)))code_page)(spin);
    KEEP(0);
}

FRAME void run_jit(void)
{
    call_generated(framed_code, sizeof(framed_code));
    KEEP(0);
}

FRAME void run_frameless_jit(void)
{
    call_generated(frameless_code, sizeof(frameless_code));
    KEEP(0);
}

#define SCENARIO(name)                                                                             \
    {                                                                                              \
#name, run_##name                                                                          \
    }

static const struct {
    const char *name;
    void (*run)(void);
} scenarios[] = {
    SCENARIO(qsort),   SCENARIO(signal),   SCENARIO(vdso),          SCENARIO(alloca),
    SCENARIO(realign), SCENARIO(plt),      SCENARIO(kernel),        SCENARIO(noreturn),
    SCENARIO(deep),    SCENARIO(too_deep), SCENARIO(huge),          SCENARIO(thread),
    SCENARIO(longjmp), SCENARIO(jit),      SCENARIO(frameless_jit), SCENARIO(untouched),
};

int main(int argc, char **argv)
{
    code_page =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (argc != 3 || code_page == MAP_FAILED)
        return 2;
    budget_ms = strtol(argv[2], NULL, 10);
    if (budget_ms > 0)
        rounds = 100000;
    for (size_t i = 0; i < sizeof(scenarios) / sizeof(*scenarios); i++) {
        if (strcmp(argv[1], scenarios[i].name) != 0)
            continue;
        if (budget_ms == 0)
            raise(SIGSTOP);
        scenarios[i].run();
        _exit(0);
    }
    return 2;
}
