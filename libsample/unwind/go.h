/* Rules for Go, from the runtime's own table, which also says where its stacks start and switch. */
#ifndef SPROF_UNWIND_GO_H
#define SPROF_UNWIND_GO_H

#include "support/go_table.h"
#include "unwind/rule.h"

/* As sprof_cfi_rule. */
bool sprof_go_rule(const struct sprof_go_table *table, uint64_t elf_addr, struct sprof_rule *rule,
                   uint64_t *length);

#endif
