/* The kernel's copy of a stack stops at the first page that is not mapped in, such as the unused
 * middle of a large buffer. Reading that page from outside maps the shared zero page there, which
 * takes no memory and changes no byte, and later copies pass through.
 * Only pages that provably belong to the stack are read, in private anonymous memory. Every call
 * may wait for the target, and needs the right to ptrace it. */
#ifndef SPROF_HOST_STACK_PAGES_H
#define SPROF_HOST_STACK_PAGES_H

#include <stdint.h>

#include "support/vec.h"

/* Where the copy of a sample's stack stopped short. */
struct sprof_stack_hole {
    int32_t pid;
    int32_t tid;
    uint64_t start;
    uint64_t missed_slot; /* as in sprof_frames */
};

/* A mapping of private anonymous memory that can be read and written. */
struct sprof_plain_area {
    uint64_t start;
    uint64_t end;
    bool is_main_stack;
    bool has_guard; /* just below it */
};

/* One process's memory, as it was laid out when this was opened. */
struct sprof_stack_pages {
    int mem_fd;
    int pagemap_fd;
    SPROF_VEC(struct sprof_plain_area) areas; /* sorted */
};

/* Takes any running thread of the process. Close it even after a failure. */
bool sprof_stack_pages_open(struct sprof_stack_pages *pages, int32_t tid);
void sprof_stack_pages_close(struct sprof_stack_pages *pages);

/* How many bytes from a stack pointer up are worth copying; 0 if it is in no plain area. */
size_t sprof_stack_extent(const struct sprof_stack_pages *pages, uint64_t sp);

void sprof_map_in_hole(const struct sprof_stack_pages *pages, const struct sprof_stack_hole *hole);

/* Around the stack pointer of a waiting thread, so that even its first samples are whole. */
void sprof_map_in_waiting_stack(const struct sprof_stack_pages *pages, int32_t tid);

#endif
