/* Free Pascal's .debug_frame is malformed on 64-bit targets, and leaves out pushes and pops. */
#ifndef SPROF_UNWIND_PASCAL_H
#define SPROF_UNWIND_PASCAL_H

#include "unwind/cfi.h"

/* Rewrites a copy of the section in the standard form. Entries that have it already stay. */
void sprof_repair_pascal_entries(uint8_t *section, size_t size);

/* Corrects the rule that `cfi` gave for one address, by the instructions of its function. */
void sprof_repair_pascal_rule(Elf *elf, Dwarf_CFI *cfi, uint64_t elf_addr, uint64_t file_offset,
                              struct sprof_rule *rule);

#endif
