/* A shared library of a few kilobytes, with inlined calls, a loop and a PLT, to make seeds of. */
#ifndef SPROF_TESTS_FUZZ_LIBRARY_H
#define SPROF_TESTS_FUZZ_LIBRARY_H

#include <gelf.h>

#define SMALL_LIBRARY "small.so"

/* Builds it with one more flag, and returns its bytes, which last to the end of the test. */
const char *build_small_library(const char *flag, size_t *size);

GElf_Shdr small_library_section(const char *name);

#endif
