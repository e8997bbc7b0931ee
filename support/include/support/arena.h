/* The project's arena: many small allocations, freed together. A zeroed one is empty.
 * It is our own because obstack and GLib end the process when memory runs out. */
#ifndef SPROF_SUPPORT_ARENA_H
#define SPROF_SUPPORT_ARENA_H

#include <stddef.h>

struct sprof_arena {
    struct sprof_arena_block *newest;
    size_t used;
};

/* All return NULL when memory runs out. Memory is zeroed and 8-byte aligned. */
void *sprof_arena_alloc(struct sprof_arena *arena, size_t size);

/* The copy has a NUL after it. */
void *sprof_arena_copy(struct sprof_arena *arena, const void *bytes, size_t size);
char *sprof_arena_strdup(struct sprof_arena *arena, const char *text);
char *sprof_arena_printf(struct sprof_arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Leaves the arena empty and usable. */
void sprof_arena_clear(struct sprof_arena *arena);

#endif
