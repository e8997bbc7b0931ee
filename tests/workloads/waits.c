/* Usage: waits MODE MS [go]. With "go" it first waits for SIGUSR1.
 * The thread "worker" goes round the parts of a mode for about MS. Printed are each part's elapsed
 * time less what it waited for a CPU, that waiting as "runnable", and the thread's "life", in ns.
 * The thread "idler" waits on a condition throughout. */
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "parts.h"

#define SEPARATE __attribute__((noinline))
/* Keeps the call before it from becoming a jump. */
#define STAY() __asm__ volatile("")

pthread_mutex_t ledger_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t wanted;
static sem_t held;
static int sockets[2];
static long length_ns;

static SEPARATE void nap(long ns)
{
    nanosleep(&(struct timespec){0, ns}, NULL);
    STAY();
}

static void *hold_lock(void *unused)
{
    for (;;) {
        sem_wait(&wanted);
        pthread_mutex_lock(&ledger_lock);
        sem_post(&held);
        nap(11 * NS_PER_MS);
        pthread_mutex_unlock(&ledger_lock);
    }
    return unused;
}

static void *answer(void *unused)
{
    for (char byte; read(sockets[1], &byte, 1) == 1;) {
        nap(9 * NS_PER_MS);
        if (write(sockets[1], &byte, 1) != 1)
            break;
    }
    return unused;
}

static void *idle(void *unused)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&lock);
    for (;;)
        pthread_cond_wait(&never, &lock);
    return unused;
}

SEPARATE void compute(void)
{
    spin(7 * NS_PER_MS);
    STAY();
}

SEPARATE void contend(void)
{
    sem_post(&wanted);
    sem_wait(&held);
    pthread_mutex_lock(&ledger_lock);
    pthread_mutex_unlock(&ledger_lock);
    STAY();
}

SEPARATE void doze(void)
{
    nap(5 * NS_PER_MS);
    STAY();
}

SEPARATE void fetch(void)
{
    char byte = 0;
    if (write(sockets[0], &byte, 1) != 1 ||
        poll(&(struct pollfd){sockets[0], POLLIN, 0}, 1, -1) < 0 || read(sockets[0], &byte, 1) != 1)
        err(1, "fetch");
}

static void child(void)
{
    nap(9 * NS_PER_MS);
}

SEPARATE void reap(void)
{
    run_process(child);
    STAY();
}

SEPARATE void many_short(void)
{
    for (int i = 0; i < 1000; i++)
        nap(50 * NS_PER_US);
}

SEPARATE void one_long(void)
{
    nap(50 * NS_PER_MS);
    STAY();
}

static const struct mode {
    const char *name;
    const char *names[MAX_PARTS]; /* "life" and "runnable" come first */
    void (*parts[MAX_PARTS])(void);
} modes[] =
    {
        {"mixed", {"life", "runnable", "compute", "contend", "doze"}, {compute, contend, doze}},
        {"others", {"life", "runnable", "fetch", "reap"}, {fetch, reap}},
        {"lengths", {"life", "runnable", "many_short", "one_long"}, {many_short, one_long}},
        {"crowded", {"life", "runnable", "compute"}, {compute}},
},
  *mode;

static long runnable_ns(int fd)
{
    char text[64] = "";
    char *second = pread(fd, text, sizeof(text) - 1, 0) > 0 ? strchr(text, ' ') : NULL;
    if (!second)
        err(1, "schedstat");
    return strtol(second, NULL, 10);
}

SEPARATE void *work(void *unused)
{
    long start_ns = clock_ns(CLOCK_MONOTONIC);
    prctl(PR_SET_NAME, "worker");
    prctl(PR_SET_TIMERSLACK, 1UL);
    int fd = open("/proc/thread-self/schedstat", O_RDONLY);
    while (part_ns[0] < length_ns) {
        for (int i = 0; mode->parts[i]; i++) {
            long began_ns = clock_ns(CLOCK_MONOTONIC) - runnable_ns(fd);
            mode->parts[i]();
            part_ns[1] = runnable_ns(fd);
            part_ns[2 + i] += clock_ns(CLOCK_MONOTONIC) - part_ns[1] - began_ns;
        }
        part_ns[0] = clock_ns(CLOCK_MONOTONIC) - start_ns;
    }
    return unused;
}

static void *compete(void *unused)
{
    for (;;)
        spin(NS_PER_MS);
    return unused;
}

static pthread_t start_thread(void *(*run)(void *), const char *name)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, run, NULL) != 0)
        errx(1, "cannot start a thread");
    pthread_setname_np(thread, name);
    return thread;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc >= 3 && i < sizeof(modes) / sizeof(*modes); i++)
        mode = strcmp(modes[i].name, argv[1]) == 0 ? &modes[i] : mode;
    if (!mode || socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0)
        errx(2, "usage: waits MODE MS [go]");
    length_ns = strtol(argv[2], NULL, 10) * NS_PER_MS;
    set_up_parts();
    sem_init(&wanted, 0, 0);
    sem_init(&held, 0, 0);
    sigset_t all;
    sigfillset(&all);
    sigset_t before;
    pthread_sigmask(SIG_SETMASK, &all, &before);
    start_thread(hold_lock, "holder");
    start_thread(answer, "answerer");
    start_thread(idle, "idler");
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (argc > 3) {
        nap(20 * NS_PER_MS);
        await_go();
    }
    if (strcmp(mode->name, "crowded") == 0) {
        stay_on_this_cpu();
        start_thread(compete, "rival");
    }
    pthread_join(start_thread(work, "worker"), NULL);
    print_parts(mode->names);
    return 0;
}
