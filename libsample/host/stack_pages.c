#include "host/stack_pages.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "support/file.h"
#include "unwind/unwind.h"

enum {
    PAGES = 16, /* as far as the largest copy reaches */
    MAX_SYSCALL_TEXT = 4096
};

/* The read stops at the first page that it cannot reach, so it never crosses a guard page. */
static void read_pages(int32_t tid, uint64_t addr, long step)
{
    char bytes[PAGES];
    struct iovec local = {bytes, sizeof(bytes)};
    struct iovec remote[PAGES];
    for (size_t i = 0; i < PAGES; i++, addr += (uint64_t)step)
        remote[i] = (struct iovec){(void *)addr, 1};
    process_vm_readv(tid, &local, 1, remote, PAGES, 0);
}

void sprof_map_in_after_copy(const struct sprof_record *sample)
{
    long page = sysconf(_SC_PAGESIZE);
    uint64_t end = sprof_unwind_copy_end(&sample->sample);
    /* An empty copy ends in mid-page: the stack pointer itself is in one that is not mapped in. */
    if (end % (uint64_t)page == 0 || sample->sample.stack_size == 0)
        read_pages(sample->tid, end, page);
}

/* The file ends with the stack pointer and the program counter, or says "running": then 0. */
static uint64_t waiting_stack_pointer(int32_t tid)
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/syscall", tid);
    char *text = sprof_read_file(path, MAX_SYSCALL_TEXT, NULL);
    const char *pc = text ? strrchr(text, ' ') : NULL;
    const char *sp = pc ? memrchr(text, ' ', (size_t)(pc - text)) : NULL;
    uint64_t value = sp ? strtoull(sp, NULL, 16) : 0;
    free(text);
    return value;
}

void sprof_map_in_waiting_stack(int32_t tid)
{
    long page = sysconf(_SC_PAGESIZE);
    uint64_t sp = waiting_stack_pointer(tid);
    if (sp != 0) {
        read_pages(tid, sp, page);
        read_pages(tid, sp, -page);
    }
}
