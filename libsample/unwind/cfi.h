/* An image's call frame information, read by libdw and restated as rules. */
#ifndef SPROF_UNWIND_CFI_H
#define SPROF_UNWIND_CFI_H

#include <elfutils/libdw.h>

#include "unwind/rule.h"

struct sprof_elf_range {
    uint64_t start;
    uint64_t end;
};

/* False when `cfi`, which may be NULL, does not cover the address. Otherwise gives the
 * rule, and the addresses around `elf_addr` that share it. */
bool sprof_cfi_rule(Dwarf_CFI *cfi, uint64_t elf_addr, struct sprof_rule *rule,
                    struct sprof_elf_range *range);

#endif
