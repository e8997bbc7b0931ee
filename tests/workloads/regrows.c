/* Unmaps a file, and has realloc move a block to where it was. `fill` faults on 511 pages of heap.
 */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    FILE_SIZE = 4096 * PAGE,
    FIRST_SIZE = 64 * PAGE,
    LAST_SIZE = 512 * PAGE
};

__attribute__((noinline)) static void fill(volatile char *block, long from, long to)
{
    for (; from < to; from += PAGE)
        block[from] = 1;
}

int main(void)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    int fd = open("input", O_RDWR | O_CREAT, 0600);
    if (fd < 0 || ftruncate(fd, FILE_SIZE) != 0)
        return 1;
    char *file = mmap(NULL, FILE_SIZE, PROT_READ, MAP_PRIVATE, fd, 0);
    if (file == MAP_FAILED)
        return 1;
    char *block = malloc(FIRST_SIZE);
    /* malloc has written on the first page. */
    long filled = PAGE;
    for (long size = FIRST_SIZE; block; size *= 2) {
        fill(block, filled, size);
        filled = size;
        if (size == LAST_SIZE) {
            free(block);
            return 0;
        }
        if (size == FIRST_SIZE)
            munmap(file, FILE_SIZE);
        char *larger = realloc(block, 2 * (size_t)size);
        if (!larger)
            free(block);
        block = larger;
    }
    return 1;
}
