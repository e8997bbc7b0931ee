/* A call that can fail returns false or NULL, and leaves one line for the user in its error. */
#ifndef SPROF_ERROR_H
#define SPROF_ERROR_H

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

struct sprof_error {
    char message[1024];
};

void sprof_error_set(struct sprof_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Sets the message and is false, for `return sprof_fail(...)`. The format may use %m, and the
 * arguments may include the error's present message. */
#define sprof_fail(error, ...) (sprof_error_set((error), __VA_ARGS__), false)

static inline bool sprof_out_of_memory(struct sprof_error *error)
{
    return sprof_fail(error, "out of memory");
}

#ifdef __cplusplus
}
#endif

#endif
