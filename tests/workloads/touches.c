/* Faults a known number of times in each kind of memory. With an argument it first prints "ready",
 * and waits for SIGUSR1; and again at the end, with "done". */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    FILE_PAGES = 19
};

_Alignas(PAGE) char zeroed[101 * PAGE];
static _Alignas(PAGE) char filled[37 * PAGE] = {1};
_Alignas(PAGE) char of_child[23 * PAGE];

static pthread_barrier_t start;

/* Only its faults are counted. From the top down, as a stack grows. */
__attribute__((noinline)) static void touch(volatile char *pages, long count)
{
    while (count-- > 0)
        pages[count * PAGE] = 1;
}

/* The call's own frame, and whatever ran before, may have touched the pages at either end. */
__attribute__((noinline)) static void touch_stack(long count)
{
    enum {
        MARGIN = 32
    };
    char pages[(count + 2L * MARGIN) * PAGE];
    touch(pages + (long)MARGIN * PAGE, count);
}

static void *run_thread(void *unused)
{
    pthread_barrier_wait(&start);
    touch_stack(53);
    return unused;
}

static char *map(void *place, long pages, int flags, int fd)
{
    char *memory = mmap(place, (size_t)pages * PAGE, PROT_READ | PROT_WRITE, flags, fd, 0);
    if (memory == MAP_FAILED)
        exit(1);
    return memory;
}

static void await_signal(const char *state)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGUSR1);
    sigprocmask(SIG_BLOCK, &signals, NULL);
    puts(state);
    fflush(stdout);
    int number;
    sigwait(&signals, &number);
}

int main(int argc, char **argv)
{
    (void)argv;
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    int fd = open("a table é.bin", O_RDWR | O_CREAT, 0600);
    if (fd < 0 || ftruncate(fd, (off_t)FILE_PAGES * PAGE) != 0)
        return 1;
    char *file = map(NULL, FILE_PAGES, MAP_PRIVATE, fd);
    char *replaced = map(NULL, FILE_PAGES, MAP_PRIVATE, fd);
    /* Once there is a block that realloc could move, only a look at the live process proves a file.
     */
    if (argc == 1)
        touch(file, FILE_PAGES);
    /* Older kernels merge it with the thread's stack. */
    char *block = malloc(72L * PAGE);
    pthread_t thread;
    pthread_barrier_init(&start, NULL, 2);
    pthread_create(&thread, NULL, run_thread, NULL);
    if (argc > 1) {
        await_signal("ready");
        touch(file, FILE_PAGES);
    }
    pthread_barrier_wait(&start);
    pthread_join(thread, NULL);

    touch(zeroed, sizeof(zeroed) / PAGE);
    touch(filled, sizeof(filled) / PAGE);
    touch_stack(61);
    /* The heap takes a file's place. */
    touch(map(replaced, FILE_PAGES, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1), FILE_PAGES);
    touch(block + PAGE, 71);
    free(block);
    touch((char *)sbrk(12L * PAGE) + PAGE, 11);
    if (fork() == 0) {
        touch(of_child, sizeof(of_child) / PAGE);
        _exit(0);
    }
    if (wait(NULL) < 0)
        return 1;
    if (argc > 1)
        await_signal("done");
    return 0;
}
