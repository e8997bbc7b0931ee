/* Whether a source file is the version that was compiled. */
#ifndef SPROF_SOURCE_SOURCE_VERSION_H
#define SPROF_SOURCE_SOURCE_VERSION_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum sprof_source_version {
    SPROF_SOURCE_UNPROVEN,
    SPROF_SOURCE_SAME,
    SPROF_SOURCE_OTHER
};

/* A checkout may have changed the line ends, which moves no line. Sets `*failed` when memory runs
 * out. */
bool sprof_source_has_digest(const char *text, size_t size, const uint8_t *md5, bool *failed);

/* For compilers that record no digest: true when the function is plainly defined in `text`, but not
 * on `declared`, the line that they gave, which is NULL if the text is too short to have it. */
bool sprof_function_has_moved(const char *function, const char *text, const char *declared);

#endif
