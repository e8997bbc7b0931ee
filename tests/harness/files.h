/* Whole files for tests. Anything that goes wrong fails the test. */
#ifndef SPROF_TESTS_FILES_H
#define SPROF_TESTS_FILES_H

#include <stddef.h>

/* Has a NUL after it, and is freed when the test ends. `size` may be NULL. */
char *file_contents(const char *path, size_t *size);

void put_file(const char *path, const void *bytes, size_t size);
void put_text_file(const char *path, const char *text);

#endif
