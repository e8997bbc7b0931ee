/* Where the function around an address may begin, in code that no table describes. */
#ifndef SPROF_UNWIND_ENTRIES_H
#define SPROF_UNWIND_ENTRIES_H

#include "unwind/flow.h"
#include "unwind/references.h"

struct sprof_named_entry {
    uint64_t start;
    uint64_t size;
};

struct sprof_entries {
    bool has_read_symbols;
    SPROF_VEC(struct sprof_named_entry) named; /* sorted */
    struct sprof_map tried;                    /* a set of addresses */
    struct sprof_references references;
};

struct sprof_entry_search {
    uint64_t elf_addr;
    uint64_t floor; /* the function lies within these two */
    uint64_t ceiling;
    uint64_t next;  /* 0 at first */
    bool may_guess; /* where no symbol says */
    bool is_padded; /* all functions here are known to be, so nothing else need mark them */
};

/* Gives the likeliest entry first, and none that an earlier search gave. */
bool sprof_next_entry(struct sprof_entries *entries, struct sprof_text *text,
                      struct sprof_entry_search *search, struct sprof_function_start *entry);

void sprof_entries_free(struct sprof_entries *entries);

#endif
