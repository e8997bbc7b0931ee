/* An image's machine code, read a page at a time as it is needed. */
#ifndef SPROF_UNWIND_TEXT_H
#define SPROF_UNWIND_TEXT_H

#include "process/image.h"
#include "unwind/instruction/instruction.h"
#include "unwind/roots.h"

/* All but the image is zeroed at first. */
struct sprof_text {
    const struct sprof_image *image;
    struct sprof_text_page *pages; /* a few recent ones */
    struct sprof_span last_page;
};

void sprof_text_close(struct sprof_text *text);

/* The executable segment that holds the address; empty without one. */
struct sprof_elf_range sprof_text_segment(struct sprof_text *text, uint64_t elf_addr);

/* From the address on, with at least a whole instruction. Empty outside executable segments. The
 * bytes last until a far address is read. */
struct sprof_span sprof_text_at(struct sprof_text *text, uint64_t elf_addr);

/* Bytes outside executable segments are given as 0, and make the result false. */
bool sprof_text_copy(struct sprof_text *text, uint64_t elf_addr, void *bytes, size_t size);

bool sprof_text_decode(struct sprof_text *text, uint64_t elf_addr,
                       struct sprof_effect *instruction);

/* Whether the bytes before the address read as one instruction of that flow, of at least
 * `least_length`. They may really be the end of a longer one. */
bool sprof_text_follows(struct sprof_text *text, uint64_t elf_addr, enum sprof_transfer flow,
                        unsigned least_length, struct sprof_effect *instruction);

/* The target of the direct call that returns to the address, or 0. */
uint64_t sprof_text_callee(struct sprof_text *text, uint64_t return_addr);

/* True only when the code is there to read, and no call instruction ends at the address. */
bool sprof_text_follows_no_call(struct sprof_text *text, uint64_t elf_addr);

/* Finds bytes before `end` that read as a direct call, and leaves `start` just past the first of
 * them. They may really be part of another instruction. */
bool sprof_text_next_call(struct sprof_text *text, uint64_t *start, uint64_t end, uint64_t *callee);

/* The return address of the first direct call to `callee` that lies within the range, or 0. */
uint64_t sprof_text_find_call(struct sprof_text *text, uint64_t start, uint64_t end,
                              uint64_t callee);

#endif
