/* What the bytes around an address say, where no table describes the code. */
#ifndef SPROF_UNWIND_CODE_BYTES_H
#define SPROF_UNWIND_CODE_BYTES_H

#include "process/image.h"
#include "unwind/rule.h"

/* Zeroed at first, for each image. */
struct sprof_prologue_survey {
    bool is_done;
    bool keeps_frame_pointers;
    bool pads_with_int3;
};

/* For code without CFI, in an image whose functions were compiled to keep frame pointers. Gives a
 * prologue a rule of offsets, and sets `keeps_frame_pointer` in the code that follows one.
 * Otherwise leaves the rule alone and returns false. */
bool sprof_prologue_rule(struct sprof_prologue_survey *survey, const struct sprof_image *image,
                         uint64_t file_offset, struct sprof_rule *rule);

/* After a prologue, `cfa_register` is the frame pointer, and `keeps_frame_pointer` says that the
 * frame is JavaScript's, and not a stub's with its tag. */
struct sprof_rule sprof_v8_builtin_rule(const struct sprof_image *image, uint64_t file_offset);

/* False unless a direct call of x86-64 ends at the offset. `distance` leads on to its target. */
bool sprof_direct_call_before(const struct sprof_image *image, uint64_t file_offset,
                              int32_t *distance);

/* True only when the code is there to read, and no call instruction ends at the offset. */
bool sprof_follows_no_call(const struct sprof_image *image, uint64_t file_offset);

#endif
