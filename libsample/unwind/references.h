/* The addresses that code without tables calls or takes, which show where its functions start. */
#ifndef SPROF_UNWIND_REFERENCES_H
#define SPROF_UNWIND_REFERENCES_H

#include "support/map.h"
#include "unwind/text.h"

/* Zeroed at first. */
struct sprof_references {
    struct sprof_map scanned; /* a set of the starts of ranges */
    struct sprof_map by_target;
};

/* Bytes that read as a direct call, or as the load of an address. They may really be part of
 * another instruction. */
struct sprof_reference {
    uint64_t end;
    uint8_t length;
    bool is_call;
};

/* Notes those that lead into the range around the address, from there or nearby. A range is read
 * only once, and a huge one never. */
void sprof_references_scan(struct sprof_references *references, struct sprof_text *text,
                           struct sprof_elf_range to, uint64_t elf_addr);

/* A call if there is one. NULL without any. */
const struct sprof_reference *sprof_reference_to(const struct sprof_references *references,
                                                 uint64_t elf_addr);

void sprof_references_free(struct sprof_references *references);

#endif
