/* Opens .debug_frame alone. Given the real file, libdw would read every debug section. */
#ifndef SPROF_UNWIND_DEBUG_FRAME_H
#define SPROF_UNWIND_DEBUG_FRAME_H

#include <elfutils/libdw.h>
#include <stdbool.h>

struct sprof_debug_frame {
    bool is_pascal; /* written by Free Pascal */
    Dwarf_CFI *cfi; /* NULL when the file has none */
    Dwarf *dwarf;
    Elf *elf;
    void *bytes;
};

/* `elf` is a 64-bit file of this architecture. */
struct sprof_debug_frame sprof_debug_frame_open(Elf *elf);

/* The image's own, or else that of its debug file. */
struct sprof_image;
struct sprof_debug_frame sprof_debug_frame_of(const struct sprof_image *image);

void sprof_debug_frame_close(struct sprof_debug_frame *debug_frame);

#endif
