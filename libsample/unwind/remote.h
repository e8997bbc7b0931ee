/* Single steps by libunwind's remote interface, over a stack copy and an image's .eh_frame. */
#ifndef SPROF_UNWIND_REMOTE_H
#define SPROF_UNWIND_REMOTE_H

#include "unwind/eh_frame.h"

struct unw_addr_space;

/* NULL when memory runs out. It keeps no cache, so one serves every process. */
struct unw_addr_space *sprof_remote_new(void);
void sprof_remote_free(struct unw_addr_space *remote);

/* Turns the registers of a frame at `elf_addr` into its caller's, or leaves them as they are. */
enum sprof_stack_end sprof_remote_step(struct unw_addr_space *remote,
                                       const struct sprof_eh_frame *eh_frame, uint64_t elf_addr,
                                       const struct sprof_span *stack,
                                       struct sprof_registers *registers);

/* True when libunwind can step from `elf_addr`, and arrives elsewhere than the rule's offsets. */
bool sprof_remote_disputes(struct unw_addr_space *remote, const struct sprof_eh_frame *eh_frame,
                           uint64_t elf_addr, const struct sprof_rule *rule);

#endif
