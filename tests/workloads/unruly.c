/* Usage: unruly SCENE MILLISECONDS
 * Does what a tracer could disturb, for that much user time, and prints "ok" if nothing was. */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/rseq.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition)                                                                           \
    ((condition) ? (void)0 : (printf("line %d: %s (%m)\n", __LINE__, #condition), exit(1)))

enum {
    TRAP_FLAG = 0x100,
    CHILD_MS = 30
};

static long budget_ms;
static atomic_long handled;

static bool is_within(long ms)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_utime.tv_sec * 1000 + usage.ru_utime.tv_usec / 1000 < ms;
}

static void spin(long rounds)
{
    for (volatile long i = 0; i < rounds; i++)
        continue;
}

static void spin_ms(long ms)
{
    while (is_within(ms))
        spin(100000);
}

static void *spin_forever(void *unused)
{
    for (;;)
        spin(1000);
    return unused;
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *))
{
    sigaction(number, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO}, NULL);
}

static void take_in_order(int number, siginfo_t *info, void *context)
{
    (void)context;
    CHECK(info->si_signo == number && info->si_code == SI_QUEUE && info->si_pid == getpid());
    CHECK(info->si_value.sival_int == handled++);
}

static void *send_signals(void *receiver)
{
    for (int sent = 0;; sent++) {
        while (handled < sent - 4)
            usleep(50);
        pthread_sigqueue(*(pthread_t *)receiver, SIGRTMIN, (union sigval){.sival_int = sent});
        usleep(300);
    }
    return NULL;
}

static void signals(void)
{
    static pthread_t self;
    pthread_t sender;
    self = pthread_self();
    handle(SIGRTMIN, take_in_order);
    pthread_create(&sender, NULL, send_signals, &self);
    spin_ms(budget_ms);
    CHECK(handled > 0);
}

static void masked(void)
{
    sigset_t mask;
    struct sigaction action;
    handle(SIGTRAP, take_in_order);
    sigfillset(&mask);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    spin_ms(budget_ms);
    CHECK(sigpending(&mask) == 0 && sigisemptyset(&mask));
    CHECK(sigprocmask(SIG_BLOCK, NULL, &mask) == 0 && sigismember(&mask, SIGTRAP));
    CHECK(sigaction(SIGTRAP, NULL, &action) == 0 && action.sa_sigaction == take_in_order);
    signal(SIGTRAP, SIG_IGN);
    spin_ms(budget_ms + CHILD_MS);
    CHECK(signal(SIGTRAP, SIG_DFL) == SIG_IGN);
}

static void *drain(void *fd)
{
    static char bytes[1 << 16];
    while (read(*(int *)fd, bytes, sizeof(bytes)) > 0)
        continue;
    return NULL;
}

static void blocking(void)
{
    static char bytes[1 << 17];
    static int ends[2];
    pthread_t reader;
    CHECK(pipe(ends) == 0 && pthread_create(&reader, NULL, drain, ends) == 0);
    int poller = epoll_create1(0);
    sigset_t none;
    sigemptyset(&none);
    for (int round = 0; is_within(budget_ms); round++) {
        spin(100000);
        CHECK(write(ends[1], bytes, sizeof(bytes)) == sizeof(bytes));
        spin(100000);
        CHECK(sigtimedwait(&none, NULL, &(struct timespec){0, 1000}) < 0 && errno == EAGAIN);
        spin(100000);
        CHECK(epoll_wait(poller, &(struct epoll_event){0}, 1, round % 8 == 0) == 0);
    }
}

static int await(pid_t child, int flags)
{
    int status;
    CHECK(waitpid(child, &status, flags) == child);
    return status;
}

/* Each child ends in another way, while one of its threads is busy. */
static void family(void)
{
    for (int i = 0; i < budget_ms / CHILD_MS; i++) {
        pid_t child = fork();
        if (child == 0) {
            pthread_t thread;
            pthread_create(&thread, NULL, spin_forever, NULL);
            spin_ms(CHILD_MS);
            if (i % 3 == 1)
                execlp("sh", "sh", "-c", "exit 1", NULL);
            if (i % 3 == 2)
                kill(getpid(), SIGUSR1);
            _exit(0);
        }
        CHECK(await(child, WUNTRACED) == (i % 3 == 2 ? SIGUSR1 : W_EXITCODE(i % 3, 0)));
    }
}

static void *sleep_forever(void *unused)
{
    CHECK(epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1) == 0);
    return unused;
}

/* The SIGCHLD that nobody asked for must not wake another thread. */
static void bystander(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, sleep_forever, NULL);
    spin_ms(budget_ms / 2);
    while (is_within(budget_ms)) {
        pid_t child = fork();
        if (child == 0)
            _exit(usleep(2000));
        while (waitpid(child, NULL, WNOHANG) == 0)
            spin(100000);
    }
}

static void jobs(void)
{
    pid_t child = fork();
    if (child == 0) {
        pthread_t thread;
        pthread_create(&thread, NULL, spin_forever, NULL);
        spin_forever(NULL);
    }
    for (long ms = 1; ms <= budget_ms; ms++) {
        spin_ms(ms);
        kill(child, SIGSTOP);
        CHECK(await(child, WUNTRACED | WCONTINUED) == W_STOPCODE(SIGSTOP));
        kill(child, SIGCONT);
        CHECK(WIFCONTINUED(await(child, WUNTRACED | WCONTINUED)));
    }
    kill(child, SIGKILL);
    CHECK(await(child, WUNTRACED) == SIGKILL);
}

#if defined(__x86_64__)
static void take_trap(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    CHECK(info->si_code == (number == SIGTRAP ? SI_KERNEL : ILL_ILLOPN));
    CHECK(!(registers[REG_EFL] & TRAP_FLAG));
    registers[REG_RIP] += number == SIGILL ? 2 : 0;
    handled++;
}

/* Slow instructions draw the timer, so bursts start just before what follows them. */
static void dawdle(void)
{
    __asm__ volatile(".rept 100; pause; .endr");
}

static void traps(void)
{
    handle(SIGTRAP, take_trap);
    handle(SIGILL, take_trap);
    for (long raised = 2; is_within(budget_ms); raised += 2) {
        dawdle();
        spin(2);
        __asm__ volatile("int3");
        dawdle();
        spin(2);
        __asm__ volatile("ud2");
        CHECK(handled == raised);
    }
}

#define READ_FLAGS "lea -128(%%rsp), %%rsp; pushf; mov (%%rsp), %0; popf; lea 128(%%rsp), %%rsp;"

static void flags(void)
{
    while (is_within(budget_ms)) {
        for (int i = 0; i < 1000; i++) {
            unsigned long value;
            spin(8);
            __asm__ volatile(READ_FLAGS : "=r"(value));
            CHECK(!(value & TRAP_FLAG));
        }
    }
}

/* The abort handler starts with an instruction that a stepper must not run unseen. */
static unsigned long run_sequence(struct rseq *area)
{
    unsigned long value = 0;
    __asm__ volatile(".pushsection .data; .balign 32; 0: .long 0, 0; .quad 1f, 2f - 1f, 3f;"
                     ".popsection;"
                     "lea -128(%%rsp), %%rsp; lea 0b(%%rip), %%rax; mov %%rax, %1;"
                     "1: nop; nop; 2: jmp 4f; .long %c2; 3: pushf; pop %0;"
                     "4: lea 128(%%rsp), %%rsp"
                     : "+r"(value), "=m"(area->rseq_cs)
                     : "i"(RSEQ_SIG)
                     : "rax");
    return value;
}

static void sequences(void)
{
    struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
    while (is_within(budget_ms)) {
        for (int i = 0; i < 1000; i++) {
            spin(8);
            CHECK(!(run_sequence(area) & TRAP_FLAG));
        }
    }
}
#endif

static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {
    {"signals", signals}, {"masked", masked}, {"blocking", blocking},
    {"family", family},   {"jobs", jobs},     {"bystander", bystander},
#if defined(__x86_64__)
    {"traps", traps},     {"flags", flags},   {"sequences", sequences},
#endif
};

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    budget_ms = strtol(argv[2], NULL, 10);
    for (size_t i = 0; i < sizeof(scenes) / sizeof(scenes[0]); i++) {
        if (strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            puts("ok");
        }
    }
    return 0;
}
