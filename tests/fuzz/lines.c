/* A DWARF line table. The same bytes serve as its string sections. */
#include "resolve/lines.h"
#include "fuzz/library.h"
#include "fuzz/target.h"

static bool run(const uint8_t *data, size_t size)
{
    struct sprof_cursor section = sprof_cursor_over(data, size);
    struct sprof_object object = {
        .debug_line = section, .debug_line_str = section, .debug_str = section};
    struct sprof_findings findings = {0};
    struct sprof_line_header header = {0};
    struct sprof_line_rows rows = {0};
    struct sprof_arena paths = {0};
    sprof_line_header_read(&header, &object, 0, size % 2 ? "/base" : NULL, &findings);
    sprof_line_rows_read(&rows, &header, 1, &findings);
    bool has_lines = false;
    for (size_t i = 0; i < rows.all.count; i++) {
        uint64_t address = rows.all.items[i].address + i % 2;
        const struct sprof_line_row *row = sprof_line_rows_find(&rows, address);
        promise(!row || row->address <= address);
        const char *path = row ? sprof_line_header_path(&header, row->file,
                                                        i % 3 ? SPROF_PATH_TIDY : SPROF_PATH_RAW,
                                                        &paths, &findings)
                               : NULL;
        promise(!path || *path);
        has_lines |= path != NULL;
    }
    sprof_arena_clear(&paths);
    sprof_line_rows_free(&rows);
    sprof_line_header_free(&header);
    return has_lines;
}

static void make_seeds(void)
{
    static const char *const flags[] = {"-gdwarf-5", "-gdwarf-4", "-gdwarf-2"};
    for (size_t i = 0; i < SPROF_COUNT_OF(flags); i++) {
        const char *bytes = build_small_library(flags[i], NULL);
        GElf_Shdr section = small_library_section(".debug_line");
        add_seed(bytes + section.sh_offset, section.sh_size);
    }
}

const struct fuzz_target fuzz_lines = {"lines", make_seeds, run, 10000};
