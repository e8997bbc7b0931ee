/* Runs libiberty's Rust, C++ and D demanglers, and stops them when their output has no more room.
 */
#ifndef SPROF_RESOLVE_DEMANGLERS_H
#define SPROF_RESOLVE_DEMANGLERS_H

#include <libiberty/demangle.h>
#include <stdbool.h>
#include <stddef.h>

struct sprof_demangling {
    int rust_options; /* DMGL_ flags */
    int cxx_options;
    void (*clear)(void *name);
    bool (*append)(void *name, const char *text, size_t length); /* false when it is full */
};

enum sprof_demangled {
    SPROF_NOT_DEMANGLED,
    SPROF_DEMANGLED_IN_PART,
    SPROF_DEMANGLED
};

enum sprof_demangled sprof_run_demanglers(const struct sprof_demangling *how, void *name,
                                          const char *symbol);

#endif
