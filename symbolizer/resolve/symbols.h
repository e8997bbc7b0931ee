/* A binary's code symbols, each with its bounds. */
#ifndef SPROF_RESOLVE_SYMBOLS_H
#define SPROF_RESOLVE_SYMBOLS_H

#include "resolve/object.h"
#include "resolve/ranges.h"
#include "support/map.h"

/* Of a symbol's aliases, the one that comes first in the file's table. */
struct sprof_listed_symbol {
    const char *name; /* NULL when the table has none, as for a PLT entry */
    const char *file; /* the source that the table puts it in, or NULL */
    uint32_t index;
};

struct sprof_symbol {
    const char *name; /* as the file has it */
    uint64_t start;
    uint64_t size;
    uint32_t source; /* numbers the source file of a local symbol; 0 for any other */
    uint8_t binding;
    bool is_ifunc;
    bool is_stub; /* a PLT entry that leads to `name` */
    struct sprof_listed_symbol listed;
    struct sprof_function *function; /* for the owner to remember */
    struct sprof_function *unmarked; /* likewise: the function last found here, */
    struct sprof_function *marked;   /* and the one that is shown for it */
};

/* A name that gave way to another for the same code. */
struct sprof_alias {
    const char *name;
    uint64_t start;
    uint8_t binding;
};

/* A zeroed one is empty. */
struct sprof_symbols {
    SPROF_VEC(struct sprof_symbol) all;
    struct sprof_ranges ranges;
    SPROF_VEC(struct sprof_alias) aliases; /* by start */
    struct sprof_map public_names;
    struct sprof_map local_functions; /* by source and name; filled on first need */
};

/* Adds a .symtab or .dynsym, which may be NULL. `elf` must outlive the symbols. */
void sprof_symbols_read(struct sprof_symbols *symbols, Elf *elf, Elf_Scn *table,
                        struct sprof_findings *findings);

/* Adds the functions in a Go program's own table. False when it has none. */
bool sprof_symbols_read_go(struct sprof_symbols *symbols, Elf *elf,
                           struct sprof_findings *findings);

/* Keeps the best of each set of aliases, and makes all that were added so far searchable. */
void sprof_symbols_seal(struct sprof_symbols *symbols, struct sprof_findings *findings);

/* NULL when no symbol holds the address. One of unknown size holds only its first byte. */
struct sprof_symbol *sprof_symbols_find(const struct sprof_symbols *symbols, uint64_t address);

/* The name that callers know a function by, such as malloc for __libc_malloc; or else `name`. */
const char *sprof_symbols_public_name(const struct sprof_symbols *symbols, const char *name);

/* A number that a function shares with its clones and cold parts, but not with its namesakes. */
uint32_t sprof_symbols_scope(struct sprof_symbols *symbols, const struct sprof_symbol *symbol,
                             struct sprof_findings *findings);

void sprof_symbols_free(struct sprof_symbols *symbols);

#endif
