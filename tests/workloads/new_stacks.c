/* Usage: new_stacks PROCESSES FAULTS [DEPTH]
 * Starts processes one after another. In each, a thread takes FAULTS page faults, each under a
 * stack that is all but certain to be new. */
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    DEFAULT_DEPTH = 20,
    PAGES = 64
};

static long faults;
static long depth;
static volatile char *next_page;

/* The numbers keep the compiler from merging the four. */
#define TURN(name, number)                                                                         \
    __attribute__((noinline)) static long name(long left, uint64_t way)                            \
    {                                                                                              \
        return left > 0 ? turns[way % 4](left - 1, way / 4) + (number) : (*next_page = 1);         \
    }

static long (*const turns[4])(long, uint64_t);
TURN(north, 1)
TURN(east, 2)
TURN(south, 3)
TURN(west, 4)
static long (*const turns[4])(long, uint64_t) = {north, east, south, west};

static void *wander(void *unused)
{
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    char *pages =
        mmap(NULL, PAGES * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (long i = 0; i < faults; i++) {
        if (i % PAGES == 0)
            madvise(pages, PAGES * page_size, MADV_DONTNEED);
        next_page = pages + i % PAGES * page_size;
        north(depth, (uint64_t)random() << 31 | (uint64_t)random());
    }
    return unused;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    faults = strtol(argv[2], NULL, 10);
    depth = argc > 3 ? strtol(argv[3], NULL, 10) : DEFAULT_DEPTH;
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        if (fork() == 0) {
            srandom((unsigned)left);
            pthread_t thread;
            _exit(pthread_create(&thread, NULL, wander, NULL) || pthread_join(thread, NULL));
        }
        int status;
        if (wait(&status) < 0 || status != 0)
            return 1;
    }
    return 0;
}
