#include "source/source_version.h"

#include <libiberty/safe-ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "resolve/binary.h"

/* From libiberty, whose package leaves out this function's header. */
void *md5_buffer(const char *buffer, size_t size, void *digest);

static bool hashes_to(const char *text, size_t size, const uint8_t *md5)
{
    _Alignas(uint32_t) uint8_t digest[SPROF_MD5_SIZE];
    md5_buffer(text, size, digest);
    return memcmp(digest, md5, sizeof(digest)) == 0;
}

static size_t copy_with_line_ends(char *copy, const char *text, size_t size, const char *line_end)
{
    char *out = copy;
    for (size_t at = 0; at < size; at++) {
        at += text[at] == '\r' && at + 1 < size && text[at + 1] == '\n';
        if (text[at] == '\n')
            out = stpcpy(out, line_end);
        else
            *out++ = text[at];
    }
    return (size_t)(out - copy);
}

bool sprof_source_has_digest(const char *text, size_t size, const uint8_t *md5, bool *failed)
{
    if (hashes_to(text, size, md5))
        return true;
    char *copy = malloc(2 * size + 1);
    *failed |= !copy;
    bool matches = copy && (hashes_to(copy, copy_with_line_ends(copy, text, size, "\n"), md5) ||
                            hashes_to(copy, copy_with_line_ends(copy, text, size, "\r\n"), md5));
    free(copy);
    return matches;
}

struct word {
    const char *start;
    size_t size;
};

/* "push" in "list::push(int)" and in "main.push". Empty for a name such as "operator()". */
static struct word own_name(const char *function)
{
    const char *end = function + strcspn(function, "(< ");
    const char *start = end;
    while (start > function && ISIDNUM(start[-1]))
        start--;
    bool is_plain = !strstr(end, ">::") && !strstr(end, ")::") && !strstr(end, ").") &&
                    !strstr(function, "operator");
    return (struct word){start, is_plain ? (size_t)(end - start) : 0};
}

static bool mentions(const char *line, struct word name)
{
    for (; *line && *line != '\n'; line++)
        if (strncasecmp(line, name.start, name.size) == 0)
            return true;
    return false;
}

/* A line that is not indented, has the name before a bracket, and leads on to a body. */
static bool defines(const char *line, struct word name)
{
    if (!ISIDST(*line))
        return false;
    const char *end = line + strcspn(line, "{=;/\"\n");
    for (const char *at = line; (at = memmem(at, (size_t)(end - at), name.start, name.size));
         at++) {
        const char *after = at + name.size + (at[name.size] == ' ');
        if (*after == '(' && (at == line || !ISIDNUM(at[-1])))
            return after[strcspn(after, ";{")] == '{';
    }
    return false;
}

/* A macro may define a function whose name it makes up. */
static bool may_be_macro(const char *line)
{
    size_t size = 0;
    while (ISIDNUM(line[size]))
        size++;
    return size > 0 && line[size] == '(' && ISUPPER(line[strspn(line, "_")]);
}

bool sprof_function_has_moved(const char *function, const char *text, const char *declared)
{
    struct word name = own_name(function);
    if (name.size == 0 || (declared && (mentions(declared, name) || may_be_macro(declared))))
        return false;
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (defines(line, name))
            return true;
    }
    return false;
}
