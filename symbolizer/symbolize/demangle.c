#include "symbolize/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>
#include <string.h>

enum {
    MAX_LENGTH = 256 * 1024
};

struct output {
    struct sprof_buffer *name;
    jmp_buf give_up;
};

static void append_piece(const char *text, size_t length, void *context)
{
    struct output *output = context;
    sprof_buffer_bytes(output->name, text, length);
    if (output->name->failed || output->name->bytes.count > MAX_LENGTH)
        longjmp(output->give_up, 1);
}

static bool run_demanglers(struct sprof_buffer *name, const char *stem)
{
    struct output output = {.name = name};
    if (setjmp(output.give_up))
        return false;
    name->bytes.count = 0;
    if (rust_demangle_callback(stem, DMGL_PARAMS | DMGL_ANSI, append_piece, &output))
        return true;
    name->bytes.count = 0;
    return cplus_demangle_v3_callback(stem, DMGL_PARAMS | DMGL_ANSI, append_piece, &output);
}

bool sprof_demangle_whole(struct sprof_buffer *name, const char *symbol)
{
    const char *version = strchrnul(symbol, '@');
    char *stem = strndup(symbol, (size_t)(version - symbol));
    name->failed |= !stem;
    bool is_demangled = stem && run_demanglers(name, stem);
    free(stem);
    sprof_buffer_string(name, version);
    return is_demangled && !name->failed;
}
