#include "unwind/v8.h"

#include "support/elf_file.h"

/* v8::Isolate::New, which every program that embeds V8 must be able to call. */
#define V8_EXPORT "_ZN2v87Isolate3NewE"

enum {
    MIN_BUILTINS_SIZE = 512 << 10
};

static bool exports_v8(Elf *elf)
{
    const Elf_Data *names = elf_getdata(sprof_elf_section(elf, ".dynstr"), NULL);
    return names && names->d_buf &&
           memmem(names->d_buf, names->d_size, V8_EXPORT, strlen(V8_EXPORT));
}

/* Stripping takes their symbols, but they stay by far the longest stretch without CFI. */
bool sprof_is_v8_builtin(struct sprof_v8_search *search, Elf *elf,
                         const struct sprof_eh_frame *eh_frame, uint64_t elf_addr)
{
    size_t rank = sprof_eh_frame_rank(eh_frame, elf_addr);
    if (rank == 0 || rank >= eh_frame->index_count ||
        sprof_eh_frame_function(eh_frame, rank) - sprof_eh_frame_function(eh_frame, rank - 1) <
            MIN_BUILTINS_SIZE)
        return false;
    if (!search->is_done)
        *search = (struct sprof_v8_search){.is_done = true, .holds_v8 = exports_v8(elf)};
    return search->holds_v8;
}
