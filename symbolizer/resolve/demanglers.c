#include "resolve/demanglers.h"

#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

/* The D demangler cannot be stopped, and each back reference can double its output. */
#define MAX_D_EXPANSION ((size_t)16 << 20)

struct output {
    const struct sprof_demangling *how;
    void *name;
    jmp_buf when_full;
};

/* A short symbol can expand exponentially, and the demanglers have no other way to be stopped. */
static void take_piece(const char *text, size_t length, void *context)
{
    struct output *output = context;
    if (!output->how->append(output->name, text, length))
        longjmp(output->when_full, 1);
}

static enum sprof_demangled demangle_d(const struct sprof_demangling *how, void *name,
                                       const char *symbol)
{
    size_t expansion = strlen(symbol);
    for (const char *at = symbol; *at && expansion <= MAX_D_EXPANSION; at++)
        expansion *= *at == 'Q' ? 2 : 1;
    char *text = expansion <= MAX_D_EXPANSION ? dlang_demangle(symbol, how->cxx_options) : NULL;
    if (!text)
        return SPROF_NOT_DEMANGLED;
    bool fits = how->append(name, text, strlen(text));
    free(text);
    return fits ? SPROF_DEMANGLED : SPROF_DEMANGLED_IN_PART;
}

enum sprof_demangled sprof_run_demanglers(const struct sprof_demangling *how, void *name,
                                          const char *symbol)
{
    struct output output = {.how = how, .name = name};
    if (setjmp(output.when_full))
        return SPROF_DEMANGLED_IN_PART;
    how->clear(name);
    if (strncmp(symbol, "_D", 2) == 0)
        return demangle_d(how, name, symbol);
    /* Rust goes first, because its older symbols are also valid C++. */
    if (rust_demangle_callback(symbol, how->rust_options, take_piece, &output))
        return SPROF_DEMANGLED;
    how->clear(name);
    return cplus_demangle_v3_callback(symbol, how->cxx_options, take_piece, &output)
               ? SPROF_DEMANGLED
               : SPROF_NOT_DEMANGLED;
}
