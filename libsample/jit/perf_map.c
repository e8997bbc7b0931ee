/* A perf map has a line "START SIZE NAME" for each piece of code, with both numbers in hex. */
#include <ctype.h>
#include <string.h>

#include "jit/listing.h"

static bool take_number(char **text, uint64_t *number)
{
    char *start = *text + strspn(*text, " \t");
    *number = strtoull(start, text, 16);
    return isxdigit((unsigned char)*start) && isblank((unsigned char)**text);
}

static bool take_line(const struct sprof_listing *listing, struct sprof_code_index *index,
                      char *line)
{
    struct sprof_jit_code code = {.made = listing->growth, .may_predate = true};
    if (!take_number(&line, &code.start) || !take_number(&line, &code.size))
        return true;
    line += strspn(line, " \t");
    size_t length = strnlen(line, SPROF_MAX_JIT_NAME);
    while (length > 0 && isspace((unsigned char)line[length - 1]))
        length--;
    line[length] = '\0';
    code.name = line;
    return sprof_code_index_add(index, &code);
}

bool sprof_take_map_chunk(struct sprof_listing *listing, struct sprof_code_index *index,
                          char *chunk, size_t size)
{
    /* Of a line that fills the chunk, the start is taken and the rest skipped. */
    bool is_long = size == SPROF_LISTING_CHUNK && !memchr(chunk, '\n', size);
    if (is_long)
        chunk[size - 1] = '\n';
    char *line = chunk;
    for (char *end; (end = memchr(line, '\n', size - (size_t)(line - chunk))); line = end + 1) {
        *end = '\0';
        if (!listing->in_long_line && !take_line(listing, index, line))
            return false;
        listing->in_long_line = is_long;
    }
    listing->offset += (uint64_t)(line - chunk);
    return true;
}
