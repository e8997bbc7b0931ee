/* The table of functions (.gopclntab) that Go 1.18 and later keep even in a stripped program. */
#ifndef SPROF_SUPPORT_GO_TABLE_H
#define SPROF_SUPPORT_GO_TABLE_H

#include <gelf.h>

#include "support/cursor.h"

struct sprof_go_table {
    size_t count; /* 0 when there is no such table */
    uint64_t text_start;
    uint8_t instruction_unit;
    uint8_t flags_at;
    struct sprof_cursor names;
    struct sprof_cursor programs;
    struct sprof_cursor functions;
};

struct sprof_go_function {
    const char *name;
    uint64_t start;
    uint64_t end;
    bool is_outermost;
    bool switches_stack;
    uint32_t frame_program;
};

/* The result points into `elf`, which may be NULL. */
struct sprof_go_table sprof_go_table_of(Elf *elf);

/* All of these are false where the table is silent or corrupt. */
bool sprof_go_function(const struct sprof_go_table *table, size_t index,
                       struct sprof_go_function *function);
bool sprof_go_function_at(const struct sprof_go_table *table, uint64_t elf_addr,
                          struct sprof_go_function *function);

/* How far the stack pointer has moved since the function's entry, and for how many bytes from
 * `elf_addr` that holds. */
bool sprof_go_frame_size(const struct sprof_go_table *table,
                         const struct sprof_go_function *function, uint64_t elf_addr, int32_t *size,
                         uint64_t *length);

#endif
