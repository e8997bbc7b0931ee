/* An image's call frame information, read by libdw and restated as rules. */
#ifndef SPROF_UNWIND_CFI_H
#define SPROF_UNWIND_CFI_H

#include <elfutils/libdw.h>

#include "unwind/rule.h"

/* False when `cfi`, which may be NULL, does not cover the address. Otherwise gives the rule, and
 * for how many bytes from `elf_addr` it holds. */
bool sprof_cfi_rule(Dwarf_CFI *cfi, uint64_t elf_addr, struct sprof_rule *rule, uint64_t *length);

#endif
