/* Decodes the host's instructions. */
#ifndef SPROF_CODE_ARCH_H
#define SPROF_CODE_ARCH_H

#include "code/instruction.h"
#include "support/cursor.h"

extern const unsigned sprof_host_machine; /* as in an ELF header */
extern const char sprof_host_arch[];      /* as uname -m prints it */

struct sprof_disassembler;

/* NULL when memory runs out. */
struct sprof_disassembler *sprof_disassembler_new(void);
void sprof_disassembler_free(struct sprof_disassembler *disassembler);

/* `code` starts at `offset`, and is not empty. The size is never 0. */
struct sprof_instruction sprof_disassemble(struct sprof_disassembler *disassembler,
                                           struct sprof_cursor code, uint64_t offset);

/* `code` starts at the ELF address `address`, so that targets read as in objdump. */
struct sprof_instruction_text sprof_disassemble_text(struct sprof_disassembler *disassembler,
                                                     struct sprof_cursor code, uint64_t address);

#endif
