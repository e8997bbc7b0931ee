/* A perf map or a jitdump, read as it grows: first half of it, then the rest. */
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz/target.h"
#include "jit/listing.h"
#include "support/file.h"
#include "support/vec.h"

enum {
    CODE_START = 0x1000,
    CODE_END = 0x3100
};

static bool names_any_code(const struct sprof_code_index *index)
{
    bool has_names = false;
    for (uint64_t addr = CODE_START; addr < CODE_END; addr += 0x70) {
        bool is_doubtful = false;
        sprof_code_index_layer(index, addr, 15);
        sprof_code_index_changed(index, addr);
        const struct sprof_jit_code *found[] = {
            sprof_code_index_newest(index, addr),
            sprof_code_index_owner(index, addr, (struct sprof_time_span){15, 16}, &is_doubtful)};
        for (size_t i = 0; i < SPROF_COUNT_OF(found); i++)
            promise(!found[i] || (addr - found[i]->start < found[i]->size &&
                                  strlen(found[i]->name) <= SPROF_MAX_JIT_NAME));
        has_names |= found[0] != NULL;
    }
    return has_names;
}

static bool read_listing(const uint8_t *data, size_t size, bool is_dump)
{
    struct sprof_jit_listing listing = {memfd_create("listing", MFD_CLOEXEC), is_dump,
                                        .shares_clock = size % 2};
    struct sprof_code_index index = {.memory_limit = 1 << 20};
    promise(sprof_write_all(listing.fd, data, size / 2));
    promise(sprof_jit_listing_read(&listing, &index, 1));
    promise(sprof_write_all(listing.fd, data + size / 2, size - size / 2));
    for (int looks = 0; looks < 2; looks += !listing.is_behind)
        promise(sprof_jit_listing_read(&listing, &index, 1));
    bool has_names = names_any_code(&index);
    sprof_code_index_clear(&index);
    close(listing.fd);
    return has_names;
}

static bool run_map(const uint8_t *data, size_t size)
{
    return read_listing(data, size, false);
}

static bool run_dump(const uint8_t *data, size_t size)
{
    return read_listing(data, size, true);
}

static void make_map_seeds(void)
{
    static const char *const maps[] = {"1000 80 one\n1040 2000 JS:*two a.js:1\n1000 80 three\n",
                                       "0x0000000000001000 0x100 int A.b(int)\r\n\n"};
    for (size_t i = 0; i < SPROF_COUNT_OF(maps); i++)
        add_seed(maps[i], strlen(maps[i]));
}

static void make_dump_seeds(void)
{
    /* After the header, a record's first word is its size and kind, and the second its time. */
    static const uint64_t dump[][8] = {
        {0x14A695444, 64, 7, 1, 0},
        {64UL << 32 | 0, 10, 7, CODE_START, CODE_START, 0x80, 1, 'a'},
        {64UL << 32 | 1, 20, 7, CODE_START, CODE_START, 0x2ff0, 0x80, 1},
        {64UL << 32 | 2, 25},
        {64UL << 32 | 0, 30, 7, CODE_START, CODE_START, 0x1800, 2, 'b'},
        {64UL << 32 | 3, 40}};
    add_seed(dump, sizeof(dump));
    add_seed(dump, sizeof(dump) - 1);
}

const struct fuzz_target fuzz_perf_map = {"perf_map", make_map_seeds, run_map, 2000};
const struct fuzz_target fuzz_jitdump = {"jitdump", make_dump_seeds, run_dump, 2000};
