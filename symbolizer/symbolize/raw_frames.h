/* An address's frames with names and paths as the compiler wrote them. Where the file offers
 * several names, the choice is that of GNU addr2line. */
#ifndef SPROF_SYMBOLIZE_RAW_FRAMES_H
#define SPROF_SYMBOLIZE_RAW_FRAMES_H

#include "resolve/binary.h"
#include "resolve/units.h"

struct sprof_raw_frame {
    const char *function; /* NULL when unknown */
    struct sprof_source_line at;
};

/* Fills `frames`, innermost first, and returns their number: 0 when nothing is known of the
 * address. What they point to lasts as long as the binary. */
uint32_t sprof_raw_frames(struct sprof_binary *binary, uint64_t elf_addr,
                          struct sprof_raw_frame frames[SPROF_MAX_INLINE_FRAMES]);

#endif
