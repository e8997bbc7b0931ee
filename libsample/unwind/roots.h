/* Finds the functions in which the C library starts a process or a thread. */
#ifndef SPROF_UNWIND_ROOTS_H
#define SPROF_UNWIND_ROOTS_H

#include "process/image.h"

#include "unwind/eh_frame.h"

struct sprof_elf_range {
    uint64_t start;
    uint64_t end;
};

struct sprof_roots {
    size_t count;
    struct sprof_elf_range ranges[12];
};

/* True for the C library, the dynamic loader and statically linked programs. */
bool sprof_image_holds_libc(const struct sprof_image *image);

/* For an image that holds the C library. */
struct sprof_roots sprof_roots_find(const struct sprof_image *image,
                                    const struct sprof_eh_frame *eh_frame);

bool sprof_roots_contain(const struct sprof_roots *roots, uint64_t elf_addr);

#endif
