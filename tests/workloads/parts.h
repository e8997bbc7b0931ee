/* For workloads that measure their own answer. A part is a function that spins in user mode, and
 * the CPU time of each is printed at the end as a JSON object, in ns. */
#ifndef SPROF_TESTS_PARTS_H
#define SPROF_TESTS_PARTS_H

#include <err.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_PARTS = 8
};

#define NS_PER_US 1000L
#define NS_PER_MS 1000000L

static atomic_long *part_ns; /* shared with forked children */
static double spins_per_ns;

static inline long clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * 1000 * NS_PER_MS + now.tv_nsec;
}

static inline long cpu_ns(void)
{
    return clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/* One copy of the loop, so that every part runs at the speed that was calibrated. An emulator
 * counts the nops but need not run them, so a second of the guest's time passes quickly. */
static __attribute__((noinline, unused)) void spin(long ns)
{
    for (long i = (long)((double)ns * spins_per_ns); i > 0; i--)
        __asm__ volatile(".rept 100\nnop\n.endr");
}

/* Defines name(ns), which takes about that long. `number` is its place in print_parts. */
#define DEFINE_PART(name, number)                                                                  \
    __attribute__((noinline)) void name(long ns)                                                   \
    {                                                                                              \
        long start_ns = cpu_ns();                                                                  \
        spin(ns);                                                                                  \
        part_ns[number] += cpu_ns() - start_ns;                                                    \
    }

static inline void set_up_parts(void)
{
    part_ns = mmap(NULL, MAX_PARTS * sizeof(*part_ns), PROT_READ | PROT_WRITE,
                   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (part_ns == MAP_FAILED)
        err(1, "mmap");
    /* The quickest of a few trials, since interrupts only ever add time. */
    const long spins = 5000;
    long least_ns = 1000 * NS_PER_MS;
    spins_per_ns = 1;
    for (int trial = 0; trial < 5; trial++) {
        long start_ns = cpu_ns();
        spin(spins);
        long took_ns = cpu_ns() - start_ns;
        least_ns = took_ns > 0 && took_ns < least_ns ? took_ns : least_ns;
    }
    spins_per_ns = (double)spins / (double)least_ns;
}

/* `names` ends with NULL. */
static inline void print_parts(const char *const names[])
{
    for (int i = 0; names[i]; i++)
        printf("%s\"%s\": %ld", i == 0 ? "{" : ", ", names[i], (long)part_ns[i]);
    puts("}");
    fflush(stdout);
}

/* Says "ready" on standard error, and waits for SIGUSR1. */
static inline void await_go(void)
{
    sigset_t go;
    sigemptyset(&go);
    sigaddset(&go, SIGUSR1);
    sigprocmask(SIG_BLOCK, &go, NULL);
    fputs("ready\n", stderr);
    while (sigwaitinfo(&go, NULL) < 0)
        continue;
}

static inline void stay_on_this_cpu(void)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    CPU_SET(sched_getcpu(), &cpus);
    if (sched_setaffinity(0, sizeof(cpus), &cpus) != 0)
        err(1, "sched_setaffinity");
}

static inline pid_t start_process(void (*run)(void))
{
    pid_t child = fork();
    if (child < 0)
        err(1, "fork");
    if (child == 0) {
        run();
        _exit(0);
    }
    return child;
}

static inline void run_process(void (*run)(void))
{
    waitpid(start_process(run), NULL, 0);
}

#endif
