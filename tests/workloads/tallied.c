/* tallied calls|faults|naps COUNT [wait]: six tasks each do that COUNT times: the main thread, a
 * thread that is there from the start, a later one, a forked child, a thread of that child, and a
 * spawned copy of the program. With "wait" it says "ready", and begins at SIGUSR1. */
#include <err.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define FRAME __attribute__((noinline))

static const char *job;
static long count;
static pthread_barrier_t start;
static volatile long sink;

FRAME void probed(void)
{
    sink++;
}

FRAME void often(long calls)
{
    for (long i = 0; i < calls; i++)
        probed();
    sink++;
}

FRAME void seldom(long calls)
{
    for (long i = 0; i < calls; i++)
        probed();
    sink--;
}

static void touch_pages(void)
{
    long size = sysconf(_SC_PAGESIZE);
    char *pages =
        mmap(NULL, count * size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        err(1, "mmap");
    madvise(pages, count * size, MADV_NOHUGEPAGE);
    for (long i = 0; i < count; i++)
        ((volatile char *)pages)[i * size] = 1;
}

FRAME void *work(void *barrier)
{
    if (barrier)
        pthread_barrier_wait(barrier);
    if (strcmp(job, "calls") == 0) {
        often(count - count / 4);
        seldom(count / 4);
    } else if (strcmp(job, "faults") == 0) {
        touch_pages();
    }
    for (long i = 0; strcmp(job, "naps") == 0 && i < count; i++)
        usleep(200);
    return NULL;
}

static pthread_t start_thread(pthread_barrier_t *barrier)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, barrier) != 0)
        errx(1, "cannot start a thread");
    return thread;
}

static void work_with_a_thread(void)
{
    pthread_t thread = start_thread(NULL);
    work(NULL);
    pthread_join(thread, NULL);
}

static void await_child(pid_t pid)
{
    int status;
    if (waitpid(pid, &status, 0) != pid || status != 0)
        errx(1, "a child failed");
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: tallied calls|faults|naps COUNT [wait]");
    job = argv[1];
    count = atol(argv[2]);
    if (argc > 3 && strcmp(argv[3], "alone") == 0)
        return work(NULL) != NULL;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    pthread_barrier_init(&start, NULL, 2);
    pthread_t early = start_thread(&start);
    if (argc > 3) {
        puts("ready");
        fflush(stdout);
        sigwait(&signals, &(int){0});
    }
    pthread_barrier_wait(&start);
    pthread_join(early, NULL);

    pid_t child = fork();
    if (child < 0)
        err(1, "fork");
    work_with_a_thread();
    if (child == 0)
        _exit(0);
    await_child(child);
    char *arguments[] = {argv[0], argv[1], argv[2], "alone", NULL};
    if (posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ) != 0)
        errx(1, "cannot spawn");
    await_child(child);
    return 0;
}
