#include "resolve/demanglers.h"

#include <setjmp.h>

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

enum sprof_demangled sprof_run_demanglers(const struct sprof_demangling *how, void *name,
                                          const char *symbol)
{
    struct output output = {.how = how, .name = name};
    if (setjmp(output.when_full))
        return SPROF_DEMANGLED_IN_PART;
    /* Rust goes first, because its older symbols are also valid C++. */
    how->clear(name);
    if (rust_demangle_callback(symbol, how->rust_options, take_piece, &output))
        return SPROF_DEMANGLED;
    how->clear(name);
    return cplus_demangle_v3_callback(symbol, how->cxx_options, take_piece, &output)
               ? SPROF_DEMANGLED
               : SPROF_NOT_DEMANGLED;
}
