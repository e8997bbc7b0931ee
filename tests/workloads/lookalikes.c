/* Has a thread in each of several waits that could pass for others, and then stops itself. */
#include <err.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

pthread_mutex_t timed_lock = PTHREAD_MUTEX_INITIALIZER;

struct {
    char before[256];
    pthread_mutex_t mutex;
    pthread_cond_t gil;
} runtime __asm__("_PyRuntime") = {.mutex = PTHREAD_MUTEX_INITIALIZER,
                                   .gil = PTHREAD_COND_INITIALIZER};

static sem_t started;

static void *on_eventfd(void *unused)
{
    uint64_t value;
    int fd = eventfd(0, 0);
    sem_post(&started);
    if (read(fd, &value, sizeof(value)) < 0)
        err(1, "read");
    return unused;
}

/* As libstdc++ waits. */
static void *on_future(void *unused)
{
    uint32_t word = FUTEX_WAITERS;
    sem_post(&started);
    syscall(SYS_futex, &word, FUTEX_WAIT, word, NULL);
    return unused;
}

static void *on_nothing(void *unused)
{
    sem_post(&started);
    poll(NULL, 0, 60000);
    return unused;
}

static void *on_timed_lock(void *unused)
{
    struct timespec limit = {.tv_sec = time(NULL) + 60};
    sem_post(&started);
    pthread_mutex_timedlock(&timed_lock, &limit);
    return unused;
}

static void *on_gil(void *unused)
{
    pthread_mutex_lock(&runtime.mutex);
    sem_post(&started);
    for (;;)
        pthread_cond_wait(&runtime.gil, &runtime.mutex);
    return unused;
}

int main(void)
{
    void *(*const waits[])(void *) = {on_eventfd, on_future, on_nothing, on_timed_lock, on_gil};
    sem_init(&started, 0, 0);
    pthread_mutex_lock(&timed_lock);
    for (size_t i = 0; i < sizeof(waits) / sizeof(*waits); i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, waits[i], NULL) != 0)
            errx(1, "cannot start a thread");
        sem_wait(&started);
    }
    usleep(50000);
    raise(SIGSTOP);
    return (int)sleep(60);
}
