/* fresh_pages COUNT: takes that many page faults in touch_pages, all on one CPU. */
#include <err.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "parts.h"

__attribute__((noinline)) void touch_pages(volatile char *pages, long count, long page_size)
{
    for (long i = 0; i < count; i++)
        pages[i * page_size] = 1;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: fresh_pages COUNT");
    stay_on_this_cpu();
    long count = atol(argv[1]);
    long page_size = sysconf(_SC_PAGESIZE);
    char *pages =
        mmap(NULL, count * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        err(1, "mmap");
    madvise(pages, count * page_size, MADV_NOHUGEPAGE);
    touch_pages(pages, count, page_size);
    return 0;
}
