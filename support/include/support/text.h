/* Names, paths and source lines are bytes from outside. These keep them text. */
#ifndef SPROF_SUPPORT_TEXT_H
#define SPROF_SUPPORT_TEXT_H

#include <stddef.h>

/* The first two return a string for the caller to free, or NULL when memory runs out. */

/* Valid UTF-8: a byte that is not becomes \xNN. */
char *sprof_text_utf8(const char *bytes);

/* Safe on a terminal: control characters become \xNN as well. */
char *sprof_text_printable(const char *bytes);

/* The terminal columns that printable text takes. */
size_t sprof_text_width(const char *text);

/* The size in bytes of the longest start of printable text that fits in `width` columns. */
size_t sprof_text_fit(const char *text, size_t width);

#endif
