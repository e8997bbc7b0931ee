/* The kernel's copy of a stack stops at the first page that is not mapped in, such as the unused
 * middle of a large buffer. Reading that page from outside maps the shared zero page there, which
 * takes no memory and changes no byte, and later copies pass through.
 * Both functions need the right to ptrace the target, and do nothing without it. */
#ifndef SPROF_HOST_STACK_PAGES_H
#define SPROF_HOST_STACK_PAGES_H

#include "decode/record.h"

/* For a sample whose stack was cut at the end of its copy. */
void sprof_map_in_after_copy(const struct sprof_record *sample);

/* Around the stack pointer of a waiting thread, so that even its first samples are whole. */
void sprof_map_in_waiting_stack(int32_t tid);

#endif
