/* Draws the jumps between the instructions that are shown, in a margin. */
#ifndef SPROF_ANNOTATE_ARROWS_H
#define SPROF_ANNOTATE_ARROWS_H

#include "annotate/listing.h"

#define SPROF_MAX_LANES 5

/* The margin beside one line. Lane 0 is nearest to the code. */
struct sprof_margin {
    uint8_t lanes[SPROF_MAX_LANES];
    uint8_t tip;
};

struct sprof_arrows {
    SPROF_VEC(struct sprof_margin) margins; /* beside the part's lines */
    size_t lane_count;
};

struct sprof_margin_text {
    char text[(SPROF_MAX_LANES + 2) * sizeof("│")];
};

/* The caller frees `margins` whatever the result. False when memory runs out. */
bool sprof_draw_arrows(struct sprof_arrows *arrows, const struct sprof_part *part);

/* The margin of a line, and that of any row between it and the line before. */
struct sprof_margin_text sprof_margin_beside(const struct sprof_arrows *arrows, size_t line);
struct sprof_margin_text sprof_margin_above(const struct sprof_arrows *arrows, size_t line);

#endif
