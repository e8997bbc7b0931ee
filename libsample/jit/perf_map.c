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

static bool take_line(struct sprof_code_index *index, struct sprof_time_span written, char *line)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (strncmp(line, byte_order_mark, strlen(byte_order_mark)) == 0)
        line += strlen(byte_order_mark);
    struct sprof_jit_code code = {.made = written, .may_predate = true};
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

bool sprof_take_map_chunk(struct sprof_jit_listing *listing, struct sprof_code_index *index,
                          char *chunk, size_t size)
{
    /* Of a line that fills the chunk, the start is taken and the rest skipped. */
    bool is_long = size == SPROF_LISTING_CHUNK && !memchr(chunk, '\n', size);
    if (is_long)
        chunk[size - 1] = '\n';
    char *line = chunk;
    for (char *end; (end = memchr(line, '\n', size - (size_t)(line - chunk))); line = end + 1) {
        *end = '\0';
        if (!listing->in_long_line && !take_line(index, listing->growth, line))
            return false;
        listing->in_long_line = is_long;
    }
    listing->offset += (uint64_t)(line - chunk);
    bool is_last_line = line == chunk && listing->offset + size == listing->size;
    if (!is_last_line || !listing->is_finished)
        return true;
    /* It may have waited for its newline since any earlier look. */
    chunk[size] = '\0';
    listing->offset = listing->size;
    return listing->in_long_line ||
           take_line(index, (struct sprof_time_span){0, listing->growth.last_ns}, chunk);
}
