/* The rules of one image, by place in its file, each worked out when it is first needed. */
#ifndef SPROF_UNWIND_TABLE_H
#define SPROF_UNWIND_TABLE_H

#include "process/image.h"
#include "support/go_table.h"
#include "unwind/remote.h"
#include "unwind/roots.h"
#include "unwind/text.h"

struct sprof_unwind_table;

/* The image owns the result. NULL without a file of this architecture, or memory. */
struct sprof_unwind_table *sprof_unwind_table_of(struct sprof_image *image);

/* Where the image has CPython's interpreter loop; empty when it has none. */
struct sprof_elf_range sprof_unwind_table_python_loop(struct sprof_unwind_table *table);

/* Never NULL. The rule lasts as long as the table. */
const struct sprof_rule *sprof_unwind_table_rule(struct sprof_unwind_table *table,
                                                 struct unw_addr_space *remote,
                                                 uint64_t file_offset);

const struct sprof_eh_frame *sprof_unwind_table_eh_frame(const struct sprof_unwind_table *table);

const struct sprof_go_table *sprof_unwind_table_go(const struct sprof_unwind_table *table);

struct sprof_text *sprof_unwind_table_text(struct sprof_unwind_table *table);

/* As sprof_text_follows_no_call, but the code is read once for all processes. */
bool sprof_unwind_table_follows_no_call(struct sprof_unwind_table *table, uint64_t elf_addr);

/* By Go's table, or else from one entry of .eh_frame to the next. Empty where neither covers it. */
struct sprof_elf_range sprof_unwind_table_function(struct sprof_unwind_table *table,
                                                   uint64_t elf_addr);

/* How far the CFA is above the stack pointer, where the function's instructions prove that and bear
 * out `rule`, which is its rule there; or else 0. */
uint32_t sprof_unwind_table_frame_size(struct sprof_unwind_table *table, uint64_t elf_addr,
                                       const struct sprof_rule *rule);

/* True inside the C library's start of a process or thread. */
bool sprof_unwind_table_is_root(struct sprof_unwind_table *table, uint64_t elf_addr);

#endif
