/* Arbitrary registers, frame-pointer chain and stack bytes, unwound through the C library. */
#include <dlfcn.h>
#include <gnu/libc-version.h>

#include "fuzz/mapped.h"
#include "fuzz/target.h"
#include "harness/random.h"
#include "harness/suite.h"
#include "support/elf_file.h"
#include "support/file.h"
#include "unwind/arch.h"

struct input {
    uint64_t registers[SPROF_REG_COUNT];
    uint64_t callchain[6];
    uint64_t stack[128];
};

static struct mapped *c_library(void)
{
    static struct mapped mapped;
    Dl_info library;
    if (!mapped.unwinder) {
        promise(dladdr(gnu_get_libc_version(), &library));
        map_elf(&mapped, sprof_elf_from_fd(sprof_open_regular(library.dli_fname), ELF_C_READ),
                (struct sprof_module){.kind = SPROF_MODULE_FILE, .path = library.dli_fname});
    }
    return &mapped;
}

static bool run(const uint8_t *data, size_t size)
{
    if (size < offsetof(struct input, stack))
        return false;
    struct input *input = exact_copy(data, size);
    uint32_t count = unwind_in(
        c_library(), (struct sprof_raw_sample){.registers = input->registers,
                                               .callchain = input->callchain,
                                               .callchain_count = SPROF_COUNT_OF(input->callchain),
                                               .stack = (const uint8_t *)input->stack,
                                               .stack_size = size - offsetof(struct input, stack),
                                               .stack_is_short = size % 2});
    free(input);
    return count > 1;
}

static void make_seeds(void)
{
    const uint64_t stack_start = 0x7000000;
    const Elf64_Shdr *text = elf64_getshdr(sprof_elf_section(c_library()->image.elf, ".text"));
    uint64_t state = 1;
    for (int seed = 0; seed < 64; seed++) {
        struct input input = {.callchain = {PERF_CONTEXT_USER}};
        for (size_t i = 0; i < SPROF_COUNT_OF(input.stack); i++)
            input.stack[i] = seed % 2 && i % 2 == 0
                                 ? stack_start + (i + 2) * sizeof(uint64_t)
                                 : text->sh_offset + next_random(&state) % text->sh_size;
        fill_registers(input.registers, stack_start, input.stack[99]);
        input.callchain[1] = input.stack[99];
        for (size_t i = 2; i < SPROF_COUNT_OF(input.callchain); i++)
            input.callchain[i] = input.stack[2 * i - 3];
        add_seed(&input, seed % 4 == 3 ? offsetof(struct input, stack[4]) : sizeof(input));
    }
}

const struct fuzz_target fuzz_stack = {"stack", make_seeds, run, 10000};
