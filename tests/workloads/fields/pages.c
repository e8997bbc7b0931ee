/* Another unit, or another module. */
#include "pages.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>

/* faults.c has another of this name. */
struct twin {
    char tag[40];
    long id;
};

struct row {
    _Alignas(PAGE) long key;
    long total;
};

struct row far_rows[19];

/* The loader clears thread-local data, so its pages are given back first. */
__thread struct thread_data {
    char before[PAGE];
    struct sheet {
        long mark;
        char rest[PAGE - sizeof(long)];
    } sheets[9];
    char after[PAGE];
} per_thread;

__attribute__((constructor)) static void refuse_huge_pages(void)
{
    prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
}

APART void *fresh_pages(long count)
{
    void *pages = mmap(NULL, (size_t)count * PAGE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        abort();
    return pages;
}

APART long opaque(long number)
{
    __asm__ volatile("" : "+r"(number));
    return number;
}

APART static void mark_sheet(long index)
{
    per_thread.sheets[index].mark = index;
}

void touch_elsewhere(void)
{
    for (long i = opaque(23); i > 0; i--) {
        struct twin *twin = fresh_pages(1);
        twin->id = i;
    }
    char *first = (char *)per_thread.sheets;
    if (madvise(first - (unsigned long)first % PAGE, sizeof(per_thread.sheets), MADV_DONTNEED) != 0)
        abort();
    for (long i = 0; i < opaque(9); i++)
        mark_sheet(i);
}
