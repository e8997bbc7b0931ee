/* A table is the code's address, a count, and entries: an address, a line, a column and a file.
 * An entry holds up to the next higher address. */
#include "jit/lines.h"

#include <stdio.h>
#include <unistd.h>

#include "support/cursor.h"

#define SAME_FILE "\xff"
#define FILE_SCHEME "file://"

enum {
    MAX_TABLE_SIZE = 1 << 20,
    MAX_PADDING = 7,
    /* V8 adds the size of the ELF header that perf inject puts before the code. */
    V8_SHIFT = 64
};

struct text {
    const char *bytes;
    size_t size;
};

struct table {
    struct sprof_cursor rest;
    uint64_t start; /* of the code, as the entries count */
    uint64_t size;
    struct text script; /* that V8's name of the code gives */
    struct text first_file;
};

/* In "JS:*parse /srv/lex.js:41:15". */
static struct text script_in(const char *name)
{
    const char *start = strstr(name, " " FILE_SCHEME);
    start = start ? start : strstr(name, " /");
    start = start ? start : strrchr(name, ' ');
    const char *column = start ? strrchr(start, ':') : NULL;
    const char *line = column ? memrchr(start, ':', (size_t)(column - start)) : NULL;
    return line ? (struct text){start + 1, (size_t)(line - start - 1)} : (struct text){"", 0};
}

static bool is_path(struct text text)
{
    for (size_t i = 0; i < text.size; i++)
        if ((unsigned char)text.bytes[i] < ' ')
            return false;
    return text.size > 0 && text.size <= SPROF_MAX_JIT_NAME;
}

static bool is_same(struct text a, struct text b)
{
    return a.size == b.size && memcmp(a.bytes, b.bytes, a.size) == 0;
}

/* Node.js 20 writes stray memory, NULs included, in place of a script's name, though as many bytes.
 * So a name ends only at a NUL before the next entry's address, or before the padding. */
static size_t v8_file_size(const struct table *table, bool is_last)
{
    const struct sprof_cursor *rest = &table->rest;
    size_t usual = table->script.size;
    if (is_last && usual < rest->left && rest->left - usual - 1 <= MAX_PADDING && !rest->at[usual])
        return usual;
    for (size_t size = 0; !is_last && size < rest->left; size++) {
        struct sprof_cursor next = sprof_cursor_over(rest->at + size + 1, rest->left - size - 1);
        if (!rest->at[size] && sprof_cursor_u64(&next) - table->start <= table->size)
            return size;
    }
    return strnlen((const char *)rest->at, rest->left);
}

static struct text take_file(struct table *table, bool is_v8, bool is_last)
{
    const char *bytes = (const char *)table->rest.at;
    struct text file = {bytes,
                        is_v8 ? v8_file_size(table, is_last) : strnlen(bytes, table->rest.left)};
    sprof_cursor_bytes(&table->rest, file.size + 1);
    if (!table->first_file.bytes)
        table->first_file = file;
    /* The first entry is of the function itself, and never of one that was inlined. */
    bool is_own_script =
        is_v8 && file.size == table->script.size && is_same(file, table->first_file);
    return is_own_script ? table->script : file;
}

static bool search(struct table *table, uint64_t offset, bool is_v8, struct sprof_dump_line *found)
{
    uint64_t count = sprof_cursor_u64(&table->rest);
    struct text file = {"", 0};
    struct text best_file = file;
    uint64_t best_offset = 0;
    for (uint64_t i = 0; i < count && !table->rest.failed; i++) {
        uint64_t entry_offset = sprof_cursor_u64(&table->rest) - table->start;
        uint32_t line = sprof_cursor_u32(&table->rest);
        sprof_cursor_u32(&table->rest); /* the column */
        struct text written = take_file(table, is_v8, i + 1 == count);
        file = is_same(written, (struct text){SAME_FILE, strlen(SAME_FILE)}) ? file : written;
        if (entry_offset > offset || entry_offset < best_offset)
            continue;
        best_offset = entry_offset;
        best_file = file;
        found->line = line;
    }
    if (table->rest.failed || !is_path(best_file) || found->line == 0 || found->line > INT32_MAX)
        return false;
    bool is_url = best_file.size > strlen(FILE_SCHEME) &&
                  memcmp(best_file.bytes, FILE_SCHEME, strlen(FILE_SCHEME)) == 0;
    size_t skipped = is_url ? strlen(FILE_SCHEME) : 0;
    snprintf(found->file, sizeof(found->file), "%.*s", (int)(best_file.size - skipped),
             best_file.bytes + skipped);
    return true;
}

/* For these tiers V8 gives offsets in the bytecode, as if they were in the machine code. */
static bool is_unoptimized_v8(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon && (colon[1] == '~' || colon[1] == '^');
}

bool sprof_find_dump_line(const struct sprof_jit_listing *listing,
                          const struct sprof_jit_code *code, uint64_t addr,
                          struct sprof_dump_line *found)
{
    size_t size = code->lines.size;
    if (size == 0 || size > MAX_TABLE_SIZE || (listing->is_v8 && is_unoptimized_v8(code->name)))
        return false;
    void *bytes = malloc(size);
    bool ok = bytes && pread(listing->fd, bytes, size, (off_t)code->lines.offset) == (ssize_t)size;
    if (ok) {
        struct table table = {.rest = sprof_cursor_over(bytes, size),
                              .size = code->size,
                              .script = script_in(code->name)};
        table.start = sprof_cursor_u64(&table.rest) + (listing->is_v8 ? V8_SHIFT : 0);
        ok = search(&table, addr - code->start, listing->is_v8, found);
    }
    free(bytes);
    return ok;
}
