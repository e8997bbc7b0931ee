/* What prologues and padding say of code that keeps frame pointers, where no table describes it. */
#ifndef SPROF_UNWIND_PROLOGUES_H
#define SPROF_UNWIND_PROLOGUES_H

#include "unwind/text.h"

/* Zeroed at first, for each image. */
struct sprof_prologue_survey {
    bool is_done;
    bool keeps_frame_pointers;
    bool pads_with_int3;
};

/* For code without CFI, in an image whose functions were compiled to keep frame pointers. Gives a
 * prologue a rule of offsets, and sets `keeps_frame_pointer` in the code that follows one.
 * Otherwise leaves the rule alone and returns false. */
bool sprof_prologue_rule(struct sprof_prologue_survey *survey, struct sprof_text *text,
                         uint64_t elf_addr, struct sprof_rule *rule);

/* A prologue gets a rule of offsets. After one, `cfa_register` is the frame pointer, and
 * `keeps_frame_pointer` says that the frame is JavaScript's, and not a stub's with its tag. */
struct sprof_rule sprof_v8_builtin_rule(struct sprof_text *text, uint64_t elf_addr);

/* The code around the address that no int3 padding divides, up to `reach` bytes either way. */
struct sprof_elf_range sprof_between_int3_padding(struct sprof_text *text, uint64_t elf_addr,
                                                  uint64_t reach);

#endif
