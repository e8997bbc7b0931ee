/* Usage: mappings COUNT CHILDREN [FOLDER]
 * Maps COUNT pages of code, each below the last, of which the newest 20,000 stay. They are
 * anonymous, or else the files 0, 1, ... of the folder. Then it forks children that all live at
 * once, each of which maps one more page and works for a millisecond. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_AT_ONCE = 20000
};

static char *page_at(long index)
{
    static char *const top = (char *)0x2000000000; /* NOLINT(performance-no-int-to-ptr) */
    return top - 2 * index * getpagesize();
}

static void map_code(long index, const char *folder)
{
    char path[4096];
    snprintf(path, sizeof(path), "%s/%ld", folder ? folder : "", index % MOST_AT_ONCE);
    int fd = folder ? open(path, O_RDONLY) : -1;
    if (mmap(page_at(index), (size_t)getpagesize(), PROT_READ | PROT_EXEC,
             MAP_PRIVATE | MAP_FIXED_NOREPLACE | (folder ? 0 : MAP_ANONYMOUS), fd,
             0) == MAP_FAILED) {
        perror("mmap");
        exit(1);
    }
    close(fd);
}

static void work(void)
{
    for (clock_t start = clock(); clock() - start < CLOCKS_PER_SEC / 1000;)
        continue;
}

int main(int argc, char **argv)
{
    int gate[2];
    if (argc < 3 || pipe(gate) != 0)
        return 2;
    long count = strtol(argv[1], NULL, 10);
    for (long i = 0; i < count; i++) {
        map_code(i, argv[3]);
        if (i >= MOST_AT_ONCE)
            munmap(page_at(i - MOST_AT_ONCE), (size_t)getpagesize());
    }
    for (long children = strtol(argv[2], NULL, 10); children > 0; children--) {
        if (fork() != 0)
            continue;
        map_code(count, NULL);
        work();
        close(gate[1]);
        char byte;
        _exit((int)read(gate[0], &byte, 1));
    }
    close(gate[1]);
    while (wait(NULL) > 0)
        continue;
    return 0;
}
