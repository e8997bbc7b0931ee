/* For commands that take each recording by itself, and must not count one twice. */
#ifndef SPROF_COPIES_H
#define SPROF_COPIES_H

#include "sprof/input.h"

/* Of the input's paths, puts those that are no copy, pack or part of another in `kept`, which has
 * room for all. The input's `take_note` hears of the rest. False when memory runs out. */
bool sprof_keep_originals(const struct sprof_input *input, const char **kept, size_t *count);

#endif
