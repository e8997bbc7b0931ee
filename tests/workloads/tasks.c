/* Threads, processes and mappings that come and go, with known amounts of work. See main(). */
#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tasks_spin.h"

enum {
    HEAVY_MS = 350,
    LIGHT_MS = 150,
    CHILD_MS = 150,
    LOADS = 500,
    RELAY_LEG_MS = 2,
    SECRET_SIZE = 20000
};

static void say(const char *line)
{
    puts(line);
    fflush(stdout);
}

/* main() has blocked the signal. */
static void await_go(void)
{
    sigset_t go;
    sigemptyset(&go);
    sigaddset(&go, SIGUSR1);
    say("ready");
    sigwaitinfo(&go, NULL);
}

static pthread_barrier_t start_line;

static void *heavy(void *unused)
{
    pthread_setname_np(pthread_self(), "heavy");
    printf("heavy %d\n", gettid());
    pthread_barrier_wait(&start_line);
    pthread_barrier_wait(&start_line);
    spin_ms(HEAVY_MS);
    return unused;
}

static void *light(void *unused)
{
    pthread_setname_np(pthread_self(), "light");
    spin_ms(LIGHT_MS);
    return unused;
}

/* The heavy thread is there before the pause, and the light one starts after it. */
static int split(int pauses)
{
    pthread_t threads[2];
    pthread_barrier_init(&start_line, NULL, 2);
    pthread_create(&threads[0], NULL, heavy, NULL);
    pthread_barrier_wait(&start_line);
    if (pauses)
        await_go();
    pthread_barrier_wait(&start_line);
    pthread_create(&threads[1], NULL, light, NULL);
    return pthread_join(threads[0], NULL) || pthread_join(threads[1], NULL);
}

static void *relay_leg(void *unused)
{
    pthread_t next;
    spin_ms(RELAY_LEG_MS);
    pthread_detach(pthread_self());
    pthread_create(&next, NULL, relay_leg, NULL);
    return unused;
}

static int relay(void)
{
    pthread_t first;
    pthread_create(&first, NULL, relay_leg, NULL);
    await_go();
    return 0;
}

static int fault_pages(long count)
{
    long page_size = sysconf(_SC_PAGESIZE);
    volatile char *page =
        mmap(NULL, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long i = 0; i < count; i++) {
        *page = 1;
        madvise((void *)page, page_size, MADV_DONTNEED);
    }
    return 0;
}

static int spin_as(const char *name, long ms)
{
    pthread_setname_np(pthread_self(), name);
    spin_ms(ms);
    return 0;
}

static int spin_on_signal(long slices, long ms_each)
{
    await_go();
    for (long i = 0; i < slices; i++)
        spin_as("spinner", ms_each);
    say("spun");
    await_go();
    return 0;
}

/* The parent ends at once. One child spins as it is, and one execs the rest of the arguments. */
static int leave_children(char **command)
{
    if (fork() == 0)
        return spin_as("forked", CHILD_MS);
    if (fork() == 0)
        execv(command[0], command);
    return 0;
}

static int run_plugins(char **paths)
{
    for (; *paths; paths++) {
        void *plugin = dlopen(*paths, RTLD_NOW);
        void (*run)(long) = plugin ? (void (*)(long))dlsym(plugin, "run_plugin") : NULL;
        if (!run)
            return 1;
        printf("%p\n", (void *)run);
        run(CHILD_MS);
        dlclose(plugin);
    }
    return 0;
}

/* backtrace() takes the loader's lock, as a C++ throw does. */
static void *load_and_unwind(void *path)
{
    for (int i = 0; i < LOADS; i++) {
        void *frames[8];
        void *plugin = dlopen(path, RTLD_NOW);
        if (!plugin || backtrace(frames, 8) == 0)
            abort();
        dlclose(plugin);
    }
    return NULL;
}

static int contend_for_loader(char **paths)
{
    pthread_t other;
    pthread_create(&other, NULL, load_and_unwind, paths[0]);
    load_and_unwind(paths[1]);
    return pthread_join(other, NULL);
}

static int hold_secret(void)
{
    volatile char secret[SECRET_SIZE];
    for (size_t i = 0; i < sizeof(secret); i++)
        secret[i] = (char)(1 + random() % 255);
    fwrite((const void *)secret, 1, sizeof(secret), stdout);
    spin_ms(CHILD_MS);
    secret[0] = 0;
    return 0;
}

int main(int argc, char **argv)
{
    sigset_t go;
    sigemptyset(&go);
    sigaddset(&go, SIGUSR1);
    sigprocmask(SIG_BLOCK, &go, NULL);

    const char *mode = argc > 1 ? argv[1] : "";
    long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    if (strcmp(mode, "split") == 0)
        return split(0);
    if (strcmp(mode, "split-on-signal") == 0)
        return split(1);
    if (strcmp(mode, "relay") == 0)
        return relay();
    if (strcmp(mode, "faults") == 0)
        return fault_pages(number);
    if (strcmp(mode, "spin") == 0)
        return spin_as("spinner", number);
    if (strcmp(mode, "spin-on-signal") == 0)
        return spin_on_signal(1, number);
    /* A stall of the host can pass for CPU time, yet yields one sample. It costs only one slice. */
    if (strcmp(mode, "slices-on-signal") == 0)
        return spin_on_signal(number, 1);
    if (strcmp(mode, "children") == 0)
        return leave_children(argv + 2);
    if (strcmp(mode, "plugins") == 0)
        return run_plugins(argv + 2);
    if (strcmp(mode, "loader") == 0 && argc > 3)
        return contend_for_loader(argv + 2);
    if (strcmp(mode, "secret") == 0)
        return hold_secret();
    return 2;
}
