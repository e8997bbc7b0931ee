#include "symbolize/demangle.h"

#include <string.h>

#include "resolve/demanglers.h"

enum {
    MAX_LENGTH = 256 * 1024
};

static void clear_name(void *buffer)
{
    struct sprof_buffer *name = buffer;
    name->bytes.count = 0;
}

static bool append_piece(void *buffer, const char *text, size_t length)
{
    struct sprof_buffer *name = buffer;
    sprof_buffer_bytes(name, text, length);
    return !name->failed && name->bytes.count <= MAX_LENGTH;
}

static const struct sprof_demangling like_addr2line = {.rust_options = DMGL_PARAMS | DMGL_ANSI,
                                                       .cxx_options = DMGL_PARAMS | DMGL_ANSI,
                                                       .clear = clear_name,
                                                       .append = append_piece};

bool sprof_demangle_whole(struct sprof_buffer *name, const char *symbol)
{
    const char *version = strchrnul(symbol, '@');
    char *stem = strndup(symbol, (size_t)(version - symbol));
    name->failed |= !stem;
    bool is_demangled =
        stem && sprof_run_demanglers(&like_addr2line, name, stem) == SPROF_DEMANGLED;
    free(stem);
    sprof_buffer_string(name, version);
    return is_demangled && !name->failed;
}
