/* The lines of folded stacks, before their weights are rounded. Functions of one name are one
 * function, and the lines below a frame follow each other. */
#ifndef SPROF_EXPORT_FOLDED_LINES_H
#define SPROF_EXPORT_FOLDED_LINES_H

#include "export/format.h"

/* It starts with some of the frames of the line before it, and goes on with the next added ones. */
struct sprof_folded_line {
    uint64_t weight; /* of the lead event; never 0 */
    uint32_t kept_frames;
    uint32_t added_frames; /* at least one */
};

struct sprof_folded_lines {
    struct sprof_map labels; /* a set of names, as the format can hold them */
    SPROF_VEC(struct sprof_folded_line) lines;
    SPROF_VEC(uint32_t) added_frames; /* indexes in the labels */
};

/* False when memory runs out. The caller clears them whatever the result. */
bool sprof_fold(struct sprof_folded_lines *out, const struct sprof_profile *profile,
                enum sprof_stack_root root);
void sprof_folded_lines_clear(struct sprof_folded_lines *lines);

#endif
