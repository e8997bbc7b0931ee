#include "support/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCK_SIZE = 16 * 1024,
    ALIGNMENT = 8
};

struct sprof_arena_block {
    struct sprof_arena_block *older;
    size_t size;
    char bytes[];
};

void *sprof_arena_alloc(struct sprof_arena *arena, size_t size)
{
    if (size > PTRDIFF_MAX / 2)
        return NULL;
    size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (!arena->newest || size > arena->newest->size - arena->used) {
        size_t block_size = size > BLOCK_SIZE ? size : BLOCK_SIZE;
        struct sprof_arena_block *block = calloc(1, sizeof(*block) + block_size);
        if (!block)
            return NULL;
        block->older = arena->newest;
        block->size = block_size;
        *arena = (struct sprof_arena){.newest = block};
    }
    arena->used += size;
    return arena->newest->bytes + arena->used - size;
}

void *sprof_arena_copy(struct sprof_arena *arena, const void *bytes, size_t size)
{
    void *copy = sprof_arena_alloc(arena, size + 1);
    return copy && size ? memcpy(copy, bytes, size) : copy;
}

char *sprof_arena_strdup(struct sprof_arena *arena, const char *text)
{
    return sprof_arena_copy(arena, text, strlen(text));
}

char *sprof_arena_printf(struct sprof_arena *arena, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    if (length < 0)
        return NULL;
    char *copy = sprof_arena_copy(arena, text, (size_t)length);
    free(text);
    return copy;
}

void sprof_arena_clear(struct sprof_arena *arena)
{
    while (arena->newest) {
        struct sprof_arena_block *block = arena->newest;
        arena->newest = block->older;
        free(block);
    }
    arena->used = 0;
}
