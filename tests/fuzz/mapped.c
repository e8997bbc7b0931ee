#include "fuzz/mapped.h"

#include "fuzz/target.h"
#include "unwind/arch.h"

void map_elf(struct mapped *mapped, Elf *elf, struct sprof_module module)
{
    /* The reference is never released, since the image is not on the heap. */
    *mapped = (struct mapped){.image = {.module = module, .references = 1, .fd = -1, .elf = elf},
                              .unwinder = sprof_unwinder_new()};
    promise(mapped->unwinder);
    promise(sprof_process_map(&mapped->process,
                              (struct sprof_mapping){0, MAPPED_SIZE, 0, &mapped->image}));
}

void unmap_elf(struct mapped *mapped)
{
    sprof_unwinder_free(mapped->unwinder);
    sprof_process_unmap_all(&mapped->process);
    if (mapped->image.free_unwind_table)
        mapped->image.free_unwind_table(mapped->image.unwind_table);
    elf_end(mapped->image.elf);
}

void fill_registers(uint64_t *registers, uint64_t value, uint64_t pc)
{
    for (uint64_t mask = sprof_unwind_register_mask(); mask; mask &= mask - 1)
        *registers++ = __builtin_ctzll(mask) == sprof_arch_sample_bits[SPROF_REG_PC] ? pc : value;
}

uint32_t unwind_in(struct mapped *mapped, struct sprof_raw_sample sample)
{
    struct sprof_user_frame items[32];
    struct sprof_frames frames = {.items = items, .limit = SPROF_COUNT_OF(items)};
    sample.register_abi = PERF_SAMPLE_REGS_ABI_64;
    sample.register_mask = sprof_unwind_register_mask();
    sprof_unwind(mapped->unwinder, &mapped->process, &sample, &frames);
    promise(frames.count <= frames.limit && frames.end < SPROF_STACK_END_COUNT);
    return frames.count;
}
