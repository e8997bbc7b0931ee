#include "unwind/roots.h"

#include "support/elf_file.h"

enum {
    MAX_LOADER_ENTRY_SIZE = 256
};

static bool is_named(const struct sprof_image *image, const char *prefix)
{
    return strncmp(sprof_module_name(&image->module), prefix, strlen(prefix)) == 0;
}

static bool is_glibc(const struct sprof_image *image)
{
    return is_named(image, "libc.so.6") || is_named(image, "libc-2.") ||
           is_named(image, "libpthread");
}

bool sprof_image_holds_libc(const struct sprof_image *image)
{
    Elf *elf = sprof_image_elf(image);
    return is_glibc(image) ||
           (!sprof_elf_section(elf, ".interp") && !sprof_elf_section(elf, ".gnu.version_r"));
}

static void add_root(struct sprof_roots *roots, uint64_t start, uint64_t end)
{
    if (roots->count < SPROF_COUNT_OF(roots->ranges) && !sprof_roots_contain(roots, start))
        roots->ranges[roots->count++] = (struct sprof_elf_range){start, end};
}

static bool is_root_name(const char *name)
{
    static const char *const names[] = {"_start", "__libc_start_main", "__libc_start_call_main",
                                        "libc_start_main_stage2", "start_thread"};
    for (size_t i = 0; i < SPROF_COUNT_OF(names); i++) {
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    /* Free Pascal's start-up units, as in SI_PRC_$$__FPC_PROC_START. */
    return strncmp(name, "SI_", strlen("SI_")) == 0 && strstr(name, "_$$__FPC_PROC_START");
}

/* Stripping takes the names of glibc's __libc_start_call_main and start_thread. Each is the
 * function just before the exported one that uses it. */
static void add_unnamed_root(struct sprof_roots *roots, const struct sprof_eh_frame *eh_frame,
                             const char *name, uint64_t start)
{
    if (strcmp(name, "__libc_start_main") != 0 && strcmp(name, "pthread_create") != 0)
        return;
    size_t rank = sprof_eh_frame_rank(eh_frame, start);
    if (rank >= 2 && sprof_eh_frame_function(eh_frame, rank - 1) == start)
        add_root(roots, sprof_eh_frame_function(eh_frame, rank - 2), start);
}

/* The loader's _start has neither a name nor CFI, so it ends where the next CFI begins. */
static void add_loader_entry(struct sprof_roots *roots, const struct sprof_eh_frame *eh_frame,
                             uint64_t entry)
{
    size_t rank = sprof_eh_frame_rank(eh_frame, entry);
    if (rank < eh_frame->index_count)
        add_root(roots, entry,
                 SPROF_MIN(sprof_eh_frame_function(eh_frame, rank), entry + MAX_LOADER_ENTRY_SIZE));
}

struct sprof_roots sprof_roots_find(const struct sprof_image *image,
                                    const struct sprof_eh_frame *eh_frame)
{
    struct sprof_roots roots = {0};
    Elf *elf = sprof_image_elf(image);
    if (is_named(image, "ld-"))
        add_loader_entry(&roots, eh_frame, elf64_getehdr(elf)->e_entry);

    bool is_stripped_glibc = !sprof_elf_section(elf, ".symtab") && is_glibc(image);
    struct sprof_elf_symbols symbols = sprof_elf_symbols_of(elf);
    GElf_Sym symbol;
    for (const char *name; (name = sprof_elf_next_symbol(&symbols, &symbol)) != NULL;) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC)
            continue;
        if (is_root_name(name))
            add_root(&roots, symbol.st_value, symbol.st_value + symbol.st_size);
        if (is_stripped_glibc)
            add_unnamed_root(&roots, eh_frame, name, symbol.st_value);
    }
    return roots;
}

bool sprof_roots_contain(const struct sprof_roots *roots, uint64_t elf_addr)
{
    for (size_t i = 0; i < roots->count; i++) {
        if (elf_addr >= roots->ranges[i].start && elf_addr < roots->ranges[i].end)
            return true;
    }
    return false;
}
