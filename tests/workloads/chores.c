/* chores STEP...: takes the steps in turn. Each is NAME=NUMBER, mostly ms of CPU time; see take().
 */
#include <err.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "tasks_spin.h"

enum {
    BRIEF_US = 500
};

/* The assembly comments keep the compiler from merging them. */
#define CHORE(name)                                                                                \
    static __attribute__((noinline)) void name(long ms)                                            \
    {                                                                                              \
        __asm__ volatile("/* " #name " */");                                                       \
        spin_ms(ms);                                                                               \
    }

CHORE(parse)
CHORE(decode)
CHORE(sort)

static void *spin_briefly(void *unused)
{
    while (thread_time_us() < BRIEF_US)
        continue;
    return unused;
}

static void in_brief_threads(long ms)
{
    for (long i = 0; i < ms * 1000 / BRIEF_US; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, spin_briefly, NULL) != 0)
            errx(1, "cannot start a thread");
        pthread_join(thread, NULL);
    }
}

static void in_kernel(long ms)
{
    static char zeros[1 << 20];
    int fd = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    for (long end = thread_time_us() + ms * 1000; thread_time_us() < end;)
        if (read(fd, zeros, sizeof(zeros)) < 0)
            err(1, "/dev/zero");
    close(fd);
}

static void say_ready(long unused)
{
    (void)unused;
    puts("ready");
    fflush(stdout);
}

static void await_signal(long number)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, (int)number);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    say_ready(0);
    sigwaitinfo(&signals, NULL);
}

static void die_of(long number)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    raise((int)number);
}

static void exit_with(long status)
{
    exit((int)status);
}

static void take(const char *name, long number)
{
    static const struct {
        const char *name;
        void (*run)(long);
    } steps[] = {{"parse", parse},        {"decode", decode},
                 {"sort", sort},          {"threads", in_brief_threads},
                 {"kernel", in_kernel},   {"ready", say_ready},
                 {"await", await_signal}, {"signal", die_of},
                 {"exit", exit_with}};
    for (size_t i = 0; i < sizeof(steps) / sizeof(*steps); i++) {
        if (strcmp(name, steps[i].name) == 0) {
            steps[i].run(number);
            return;
        }
    }
    errx(2, "no step is called %s", name);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        char *number = argv[i];
        const char *name = strsep(&number, "=");
        take(name, number ? strtol(number, NULL, 10) : 0);
    }
    return 0;
}
