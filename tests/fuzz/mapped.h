/* A process with one ELF file mapped at address 0, so that small numbers are code addresses. */
#ifndef SPROF_TESTS_FUZZ_MAPPED_H
#define SPROF_TESTS_FUZZ_MAPPED_H

#include "unwind/unwind.h"

#define MAPPED_SIZE (UINT64_C(1) << 22)

struct mapped {
    struct sprof_image image;
    struct sprof_process process;
    struct sprof_unwinder *unwinder;
};

/* It takes over `elf`, and must not move. */
void map_elf(struct mapped *mapped, Elf *elf, struct sprof_module module);
void unmap_elf(struct mapped *mapped);

/* A sample's registers, in order, that all hold `value` but for the program counter. */
void fill_registers(uint64_t *registers, uint64_t value, uint64_t pc);

/* Returns the number of frames. */
uint32_t unwind_in(struct mapped *mapped, struct sprof_raw_sample sample);

#endif
