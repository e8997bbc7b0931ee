/* Text for people: colour, and lines that fit. */
#ifndef SPROF_TABLE_TERMINAL_H
#define SPROF_TABLE_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

struct sprof_terminal {
    FILE *out;
    size_t width; /* SIZE_MAX: no limit */
    bool colour;
};

enum sprof_ink {
    SPROF_INK_PLAIN,
    SPROF_INK_BOLD,
    SPROF_INK_FAINT,
    SPROF_INK_HOT,
    SPROF_INK_WARM,
    SPROF_INK_SOURCE,
};

/* For a share of the samples. */
enum sprof_ink sprof_heat_ink(double percent);

/* These take any bytes, and return how many lines they wrote: 0 when memory runs out. The first
 * cuts what does not fit. The second breaks it between words, and hangs it from `bullet`. */
size_t sprof_terminal_line(const struct sprof_terminal *terminal, enum sprof_ink ink,
                           const char *bytes);
size_t sprof_terminal_paragraph(const struct sprof_terminal *terminal, enum sprof_ink ink,
                                const char *bullet, const char *bytes);

/* Writes printable text in at most `width` columns, with an ellipsis for the part that it cuts.
 * Returns the columns that it took. */
size_t sprof_terminal_cut(const struct sprof_terminal *terminal, enum sprof_ink ink,
                          const char *text, size_t width, bool keep_end);

#endif
