/* Rules for the arm64 system code whose CFI is wrong or missing. */
#ifndef SPROF_UNWIND_REPAIR_H
#define SPROF_UNWIND_REPAIR_H

#include "unwind/cfi.h"
#include "unwind/eh_frame.h"

/* Corrects the rule that `cfi` gave for the `length` bytes at `elf_addr`, if they are in glibc's
 * lazy resolver. */
void sprof_repair_resolver_rule(Dwarf_CFI *cfi, const struct sprof_eh_frame *eh_frame,
                                uint64_t elf_addr, uint64_t length, struct sprof_rule *rule);

/* Gives a rule, and for how many bytes it holds, if the vDSO's function at `elf_addr` provably has
 * no frame. */
void sprof_repair_vdso_rule(Elf *vdso, uint64_t elf_addr, struct sprof_rule *rule,
                            uint64_t *length);

#endif
