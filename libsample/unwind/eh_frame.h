/* An image's .eh_frame, and the sorted index of its entries, one for each function. */
#ifndef SPROF_UNWIND_EH_FRAME_H
#define SPROF_UNWIND_EH_FRAME_H

#include <gelf.h>

#include "support/vec.h"
#include "unwind/rule.h"

/* As .eh_frame_hdr has them: both count from the index's base. */
struct sprof_index_entry {
    int32_t function;
    int32_t description;
};

struct sprof_eh_frame {
    struct sprof_span section; /* at its ELF address */
    uint64_t index_base;
    const uint8_t *index;
    size_t index_count; /* 0 when libunwind cannot be given this image */
    SPROF_VEC(struct sprof_index_entry) built_index; /* for want of an .eh_frame_hdr */
};

/* The result points into `elf`. */
struct sprof_eh_frame sprof_eh_frame_open(Elf *elf);
void sprof_eh_frame_close(struct sprof_eh_frame *eh_frame);

/* How many functions start at or before the address. */
size_t sprof_eh_frame_rank(const struct sprof_eh_frame *eh_frame, uint64_t elf_addr);
struct sprof_index_entry sprof_eh_frame_entry(const struct sprof_eh_frame *eh_frame, size_t index);
uint64_t sprof_eh_frame_function(const struct sprof_eh_frame *eh_frame, size_t index);

#endif
