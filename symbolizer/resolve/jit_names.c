#include "resolve/jit_names.h"

#include <string.h>

#include "support/vec.h"

#define PYTHON_TAG "py::"
#define FILE_SCHEME "file://"

static size_t v8_tag_size(const char *name)
{
    static const char *const tags[] = {
        "JS:", "Eval:", "Script:", "Function:", "LazyCompile:", "InterpretedFunction:"};
    for (size_t i = 0; i < SPROF_COUNT_OF(tags); i++)
        if (strncmp(name, tags[i], strlen(tags[i])) == 0)
            return strlen(tags[i]);
    return 0;
}

/* Of V8's WebAssembly, and of .NET. */
static size_t size_without_tier(const char *name)
{
    static const char *const tiers[] = {"-liftoff",           "-turbofan",
                                        "[PreJIT]",           "[MinOptJitted]",
                                        "[QuickJitted]",      "[Optimized]",
                                        "[OptimizedTier1]",   "[OptimizedTier1OSR]",
                                        "[InstrumentedTier]", "[InstrumentedTierOptimized]"};
    size_t size = strlen(name);
    for (size_t i = 0; i < SPROF_COUNT_OF(tiers); i++)
        if (size > strlen(tiers[i]) && strcmp(name + size - strlen(tiers[i]), tiers[i]) == 0)
            return size - strlen(tiers[i]);
    return size;
}

/* Leaves out a last ":NUMBER". */
static size_t size_without_number(const char *name, size_t size)
{
    size_t start = size;
    while (start > 0 && name[start - 1] >= '0' && name[start - 1] <= '9')
        start--;
    return start > 0 && start < size && name[start - 1] == ':' ? start - 1 : size;
}

static struct sprof_name_part between(const char *start, const char *end)
{
    return (struct sprof_name_part){start, (size_t)(end - start)};
}

static struct sprof_jit_name parse_v8_name(const char *name, size_t tag_size)
{
    const char *function = name + tag_size + strspn(name + tag_size, "~^+*'");
    size_t size = size_without_tier(function);
    const char *end = function + size_without_number(function, size_without_number(function, size));
    struct sprof_jit_name parts = {.tag = {name, tag_size},
                                   .function = between(function, end),
                                   .file = {end, 0},
                                   .position = between(end, function + size)};
    const char *space = strstr(function, " " FILE_SCHEME "/");
    size_t scheme_size = space ? strlen(FILE_SCHEME) : 0;
    space = space ? space : strstr(function, " /");
    if (!space && parts.position.size > 0)
        space = memrchr(function, ' ', parts.function.size);
    if (!space)
        return parts;
    parts.function = between(function, space);
    parts.file = between(space + 1 + scheme_size, end);
    parts.line = parts.position.size ? (uint32_t)strtoul(end + 1, NULL, 10) : 0;
    return parts;
}

bool sprof_is_python_name(const char *name)
{
    return strncmp(name, PYTHON_TAG, strlen(PYTHON_TAG)) == 0;
}

struct sprof_jit_name sprof_parse_jit_name(const char *name)
{
    size_t tag_size = v8_tag_size(name);
    if (tag_size)
        return parse_v8_name(name, tag_size);
    const char *end = name + size_without_tier(name);
    struct sprof_jit_name parts = {
        .tag = {name, 0}, .function = between(name, end), .file = {end, 0}, .position = {end, 0}};
    /* "py::Lexer.parse:/srv/app/lex.py" */
    const char *colon = sprof_is_python_name(name) ? strchr(name + strlen(PYTHON_TAG), ':') : NULL;
    if (colon) {
        parts.tag.size = strlen(PYTHON_TAG);
        parts.function = between(name + parts.tag.size, colon);
        parts.file = between(colon + 1, end);
    }
    return parts;
}

static void put_part(struct sprof_buffer *out, struct sprof_name_part part)
{
    sprof_buffer_bytes(out, part.start, part.size);
}

void sprof_put_tierless_jit_name(struct sprof_buffer *out, const char *name)
{
    struct sprof_jit_name parts = sprof_parse_jit_name(name);
    put_part(out, parts.tag);
    put_part(out, between(parts.function.start, parts.position.start + parts.position.size));
    sprof_buffer_string(out, "");
}

void sprof_put_plain_jit_name(struct sprof_buffer *out, const char *name)
{
    struct sprof_jit_name parts = sprof_parse_jit_name(name);
    struct sprof_name_part file = parts.file;
    put_part(out, parts.tag);
    /* With the character that parts it from its file. */
    sprof_buffer_bytes(out, parts.function.start, parts.function.size + (file.size > 0));
    if (file.size > 0 && file.start[0] == '/')
        file =
            between((const char *)memrchr(file.start, '/', file.size) + 1, file.start + file.size);
    put_part(out, file);
    sprof_buffer_string(out, "");
}
