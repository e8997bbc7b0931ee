/* A binary, as the resolver and the unwinder read it. An input of even size is an image in memory,
 * where ASan sees a read past the end; one of odd size is a file. */
#include "fuzz/library.h"
#include "fuzz/mapped.h"
#include "fuzz/target.h"
#include "resolve/binary.h"
#include "support/elf_file.h"
#include "unwind/arch.h"

/* Where the seeds have their code. */
enum {
    FIRST_OFFSET = 0x280,
    END_OFFSET = 0x500,
    STRIDE = 11
};

static bool resolve_at(struct sprof_binary *binary, uint64_t offset)
{
    uint64_t address;
    struct sprof_machine_code code;
    struct sprof_range bounds;
    if (sprof_binary_code(binary, offset, &code))
        touch(code.bytes.at, code.bytes.left);
    if (!sprof_binary_address_of(binary, offset, &address))
        return false;
    if (sprof_binary_bounds(binary, address, &bounds))
        promise(bounds.start <= address && address < bounds.end);
    struct sprof_frame frames[SPROF_MAX_INLINE_FRAMES];
    uint32_t count = sprof_binary_resolve(binary, address, frames);
    promise(count > 0);
    for (uint32_t i = 0; i < count; i++) {
        promise(frames[i].function->name[0]);
        promise(!frames[i].file || frames[i].file[0]);
    }
    return frames[0].function->is_named;
}

static bool resolve_all(const struct sprof_module *module)
{
    struct sprof_binary *binary = sprof_binary_open(module, &(struct sprof_resolver_options){0});
    promise(binary);
    bool has_names = false;
    for (uint64_t offset = FIRST_OFFSET; offset < END_OFFSET; offset += STRIDE)
        has_names |= resolve_at(binary, offset);
    struct sprof_error note;
    sprof_binary_note(binary, &note);
    sprof_binary_close(binary);
    return has_names;
}

static void unwind_all(const struct sprof_module *module, const void *bytes, size_t size)
{
    const uint64_t stack_start = 0x7000000;
    uint64_t stack[32];
    uint64_t registers[SPROF_REG_COUNT];
    for (size_t i = 0; i < SPROF_COUNT_OF(stack); i++)
        stack[i] = stack_start + sizeof(stack) / 2;
    struct mapped mapped;
    map_elf(&mapped, sprof_elf_from_memory(bytes, size), *module);
    for (uint64_t offset = FIRST_OFFSET; offset < END_OFFSET; offset += STRIDE) {
        fill_registers(registers, stack_start, offset);
        unwind_in(&mapped, (struct sprof_raw_sample){.registers = registers,
                                                     .stack = (const uint8_t *)stack,
                                                     .stack_size = sizeof(stack)});
    }
    unmap_elf(&mapped);
}

static bool run(const uint8_t *data, size_t size)
{
    void *image = exact_copy(data, size);
    struct sprof_module module = {
        .kind = SPROF_MODULE_VDSO, .path = "[vdso]", .image = image, .image_size = size};
    if (size % 2) {
        write_input_file(data, size);
        module = (struct sprof_module){.kind = SPROF_MODULE_FILE, .path = INPUT_FILE};
    }
    bool has_names = resolve_all(&module);
    unwind_all(&module, image, size);
    free(image);
    return has_names;
}

static void make_seeds(void)
{
    static const char *const flags[] = {"-gdwarf-5", "-gdwarf-4", "-gz", "-s",
                                        "-fno-asynchronous-unwind-tables"};
    for (size_t i = 0; i < SPROF_COUNT_OF(flags); i++) {
        size_t size;
        const char *bytes = build_small_library(flags[i], &size);
        add_seed(bytes, size);
        add_seed(bytes, size + 1);
    }
}

const struct fuzz_target fuzz_elf = {"elf", make_seeds, run, 600};
