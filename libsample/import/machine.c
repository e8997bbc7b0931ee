#include "import/machine.h"

#include <elf.h>
#include <stdio.h>
#include <sys/utsname.h>
#include <xxhash.h>

#include "support/file.h"
#include "support/vec.h"

enum {
    NOTES_SIZE_LIMIT = 64 << 10,
    KALLSYMS_LINE_SIZE = 1024,
    /* perf's reference symbol opens the kernel's code, and only per-CPU data comes before it. */
    MAX_KALLSYMS_LINES = 10000
};

static uint16_t elf_machine_of(const char *arch)
{
    static const struct {
        const char *start;
        uint16_t machine;
    } known[] = {{"x86_64", EM_X86_64}, {"amd64", EM_X86_64},    {"i386", EM_386},
                 {"i486", EM_386},      {"i586", EM_386},        {"i686", EM_386},
                 {"x86", EM_386},       {"aarch64", EM_AARCH64}, {"arm64", EM_AARCH64},
                 {"arm", EM_ARM},       {"riscv", EM_RISCV},     {"ppc64", EM_PPC64},
                 {"mips", EM_MIPS}};
    for (size_t i = 0; i < SPROF_COUNT_OF(known); i++)
        if (strncmp(arch, known[i].start, strlen(known[i].start)) == 0)
            return known[i].machine;
    return EM_NONE;
}

static bool differs(const char *recorded, const char *own)
{
    return recorded && strcmp(recorded, own) != 0;
}

static uint64_t mix_text(uint64_t hash, const char *text)
{
    return text ? XXH3_64bits_withSeed(text, strlen(text), hash) : hash;
}

struct sprof_origin sprof_origin_of(const struct sprof_run *run,
                                    const struct sprof_raw_mapping *kernel)
{
    struct utsname own = {0};
    uname(&own);
    const char *arch = sprof_run_property(run, SPROF_PROPERTY_ARCH);
    const char *host = sprof_run_property(run, SPROF_PROPERTY_HOST);
    const char *release = sprof_run_property(run, SPROF_PROPERTY_KERNEL);
    bool has_32_bit_kernel = kernel->file_offset > 0 && kernel->file_offset <= UINT32_MAX;

    struct sprof_origin origin = {.elf_machine = arch ? elf_machine_of(arch) : EM_NONE};
    origin.foreign = arch ? origin.elf_machine != elf_machine_of(own.machine) : has_32_bit_kernel;
    if (!arch && !origin.foreign)
        origin.elf_machine = elf_machine_of(own.machine);
    if (origin.foreign || differs(host, own.nodename) || differs(release, own.release))
        origin.host = SPROF_HOST_OTHER;
    else if (host && release)
        origin.host = SPROF_HOST_THIS;

    uint64_t hash =
        XXH3_64bits_withSeed(kernel->build_id.bytes, kernel->build_id.size, kernel->file_offset);
    origin.kernel_generation = kernel->build_id.size > 0 && kernel->file_offset > 0
                                   ? hash
                                   : mix_text(mix_text(mix_text(hash, arch), host), release);
    return origin;
}

static uint64_t padded(uint64_t size)
{
    return (size + 3) & ~UINT64_C(3);
}

static struct sprof_build_id running_build_id(void)
{
    size_t size = 0;
    char *bytes = sprof_read_file("/sys/kernel/notes", NOTES_SIZE_LIMIT, &size);
    struct sprof_cursor notes = sprof_cursor_over(bytes, bytes ? size : 0);
    struct sprof_build_id build_id = {0};
    while (notes.left > 0 && build_id.size == 0) {
        uint32_t name_size = sprof_cursor_u32(&notes);
        uint32_t value_size = sprof_cursor_u32(&notes);
        uint32_t type = sprof_cursor_u32(&notes);
        struct sprof_cursor name = sprof_cursor_slice(&notes, padded(name_size));
        const void *value = sprof_cursor_bytes(&notes, padded(value_size));
        if (value && type == NT_GNU_BUILD_ID && strcmp(sprof_cursor_string(&name), "GNU") == 0)
            build_id = sprof_build_id_from(value, value_size);
    }
    free(bytes);
    return build_id;
}

/* 0 when it is absent or hidden. */
static uint64_t running_address_of(const char *symbol)
{
    FILE *list = fopen("/proc/kallsyms", "re");
    if (!list)
        return 0;
    uint64_t address = 0;
    char line[KALLSYMS_LINE_SIZE];
    for (int i = 0; i < MAX_KALLSYMS_LINES && fgets(line, sizeof(line), list); i++) {
        line[strcspn(line, "\n")] = '\0';
        const char *name = strrchr(line, ' ');
        if (name && strcmp(name + 1, symbol) == 0) {
            address = strtoull(line, NULL, 16);
            break;
        }
    }
    fclose(list);
    return address;
}

/* perf ends the mapping's name with a symbol, and gives that symbol's address as the offset. */
bool sprof_is_running_kernel(const struct sprof_raw_mapping *kernel)
{
    const char *symbol = strchr(kernel->path, ']');
    if (!symbol || kernel->file_offset == 0 || kernel->build_id.size == 0)
        return false;
    struct sprof_build_id running = running_build_id();
    return sprof_build_id_equal(&running, &kernel->build_id) &&
           running_address_of(symbol + 1) == kernel->file_offset;
}
