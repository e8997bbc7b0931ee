/* Reads what sprof pack saved of one binary; see docs/maintainers/recording-format.md. */
#ifndef SPROF_RESOLVE_PACKED_H
#define SPROF_RESOLVE_PACKED_H

#include "resolve/binary.h"
#include "resolve/findings.h"
#include "resolve/functions.h"

/* Stored in recordings: add, never renumber. */
enum {
    SPROF_PACKED_HAS_LINES = 1 << 0
};
enum {
    SPROF_STRETCH_IS_FUNCTION = 1 << 0
};
enum {
    SPROF_PACKED_CAN_BE_SHORTENED = 1 << 0,
    SPROF_PACKED_IS_UNNAMED = 1 << 1
};

/* Add attachments, seal once, then search. A zeroed one is empty. */
struct sprof_packed {
    const char *note; /* "" for none; NULL when the binary was not packed */
    unsigned machine;
    uint64_t modified_ns;
    bool has_lines;
    bool is_corrupt;
    SPROF_VEC(struct sprof_stretch) stretches;
    struct sprof_ranges by_offset;
    struct sprof_ranges functions; /* these two by ELF address */
    struct sprof_ranges loose;
    struct sprof_arena memory;
};

/* Ignores attachments of other kinds. These two are false when memory runs out. */
bool sprof_packed_add(struct sprof_packed *packed, const struct sprof_attachment *attachment);
bool sprof_packed_seal(struct sprof_packed *packed);
void sprof_packed_free(struct sprof_packed *packed);

/* As their namesakes for a binary. False, or 0, for what was not packed. */
bool sprof_packed_address_of(const struct sprof_packed *packed, uint64_t file_offset,
                             uint64_t *elf_addr);
bool sprof_packed_code(const struct sprof_packed *packed, uint64_t file_offset,
                       struct sprof_machine_code *code);
bool sprof_packed_bounds(const struct sprof_packed *packed, uint64_t elf_addr,
                         struct sprof_range *bounds);
uint32_t sprof_packed_resolve(struct sprof_packed *packed, uint64_t elf_addr,
                              struct sprof_functions *functions, struct sprof_frame *frames,
                              struct sprof_findings *findings);

#endif
