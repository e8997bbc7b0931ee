/* The frame description entries (FDEs) of .eh_frame or .debug_frame: one for each function. */
#ifndef SPROF_SUPPORT_FRAME_DESCRIPTIONS_H
#define SPROF_SUPPORT_FRAME_DESCRIPTIONS_H

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

struct sprof_frame_section {
    const unsigned char *ident; /* of its ELF file */
    Elf_Data *data;
    uint64_t address;
    bool is_eh_frame;
    uint64_t next_offset; /* 0 at first */
};

struct sprof_frame_description {
    uint64_t offset; /* in the section */
    uint64_t start;
    uint64_t size;
};

/* False at the end, or where the section is corrupt. Passes over entries that it cannot place. */
bool sprof_next_frame_description(struct sprof_frame_section *section,
                                  struct sprof_frame_description *description);

#endif
