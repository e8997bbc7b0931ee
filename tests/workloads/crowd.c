/* Targets that are hard to attach to. Each says "ready", and does its known work after SIGUSR1. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tasks_spin.h"

enum {
    WORK_MS = 200,
    SMALL_STACK = 256 << 10,
    LEG_MS = 5,
    COUNTED_LEGS = 20,
    FAULTS_A_LEG = 100,
    BRIEF_THREADS = 100,
    BRIEF_MS = 2
};

static sigset_t go;

static void say_ready(void)
{
    puts("ready");
    fflush(stdout);
}

static void await_go(void)
{
    say_ready();
    sigwaitinfo(&go, NULL);
}

static pthread_t start(void *(*run)(void *))
{
    pthread_t thread;
    pthread_attr_t settings;
    pthread_attr_init(&settings);
    pthread_attr_setstacksize(&settings, SMALL_STACK);
    if (pthread_create(&thread, &settings, run, NULL) != 0)
        abort();
    return thread;
}

__attribute__((noinline)) static void known_work(void)
{
    spin_ms(WORK_MS);
}

static void *work(void *unused)
{
    pthread_setname_np(pthread_self(), "worker");
    await_go();
    known_work();
    return unused;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

/* The worker is the last thread. */
static int many(long idle_count)
{
    for (long i = 0; i < idle_count; i++)
        start(idle);
    return pthread_join(start(work), NULL);
}

static atomic_int legs_to_count = -1;
static volatile char *page;

/* Only the first leg sets a name; the others inherit it. */
static void *leg(void *unused)
{
    if (!page) {
        pthread_setname_np(pthread_self(), "runner");
        page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        say_ready();
    }
    if (legs_to_count == 0)
        _exit(0);
    if (legs_to_count > 0) {
        legs_to_count--;
        for (int i = 0; i < FAULTS_A_LEG; i++) {
            *page = 1;
            madvise((void *)page, 1, MADV_DONTNEED);
        }
    }
    spin_ms(LEG_MS);
    pthread_detach(pthread_self());
    start(leg);
    return unused;
}

static int relay(long idle_count)
{
    for (long i = 0; i < idle_count; i++)
        start(idle);
    start(leg);
    sigwaitinfo(&go, NULL);
    legs_to_count = COUNTED_LEGS;
    return pause();
}

static void *brief(void *unused)
{
    spin_ms(BRIEF_MS);
    return unused;
}

static int start_brief_threads(void)
{
    for (int i = 0; i < BRIEF_THREADS; i++)
        pthread_join(start(brief), NULL);
    return 0;
}

/* A signal that is blocked stays pending across an exec. */
static int exec_until_go(char *program, int is_first)
{
    if (is_first)
        say_ready();
    if (sigtimedwait(&go, NULL, &(struct timespec){0, 1000000}) < 0)
        return execl(program, program, "execs", "0", NULL);
    pthread_setname_np(pthread_self(), "worker");
    known_work();
    return 0;
}

/* The elder has done its work before the attach, and is reaped after it. */
static int family(void)
{
    siginfo_t ended;
    if (fork() == 0) {
        known_work();
        return 0;
    }
    waitid(P_ALL, 0, &ended, WEXITED | WNOWAIT);
    await_go();
    wait(NULL);
    if (fork() != 0)
        return wait(NULL) < 0 || usleep(200000);
    pthread_setname_np(pthread_self(), "worker");
    known_work();
    return 0;
}

int main(int argc, char **argv)
{
    sigemptyset(&go);
    sigaddset(&go, SIGUSR1);
    sigprocmask(SIG_BLOCK, &go, NULL);
    const char *mode = argc > 1 ? argv[1] : "";
    long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    if (strcmp(mode, "many") == 0)
        return many(number);
    if (strcmp(mode, "relay") == 0)
        return relay(number);
    if (strcmp(mode, "brief") == 0)
        return start_brief_threads();
    if (strcmp(mode, "execs") == 0)
        return exec_until_go(argv[0], argc == 2);
    if (strcmp(mode, "family") == 0)
        return family();
    if (strcmp(mode, "headless") != 0)
        return 2;
    start(work);
    pthread_exit(NULL);
}
