/* One unit's line table. We decode it ourselves because libdw sorts all rows together, which mixes
 * those of code that the linker discarded into live code, and keeps three times the memory. */
#ifndef SPROF_RESOLVE_LINES_H
#define SPROF_RESOLVE_LINES_H

#include "resolve/object.h"
#include "resolve/ranges.h"

struct sprof_source_file {
    const char *name;
    uint64_t folder;
    const char *path; /* this and the next are made on first use */
    const char *raw_path;
    const uint8_t *md5; /* of its contents, or NULL */
};

struct sprof_line_header {
    unsigned version;
    const char *base; /* the compiler's working folder */
    SPROF_VEC(struct sprof_source_file) folders;
    SPROF_VEC(struct sprof_source_file) files;
    uint8_t instruction_size;
    int8_t line_base;
    uint8_t line_range;
    uint8_t opcode_base;
    const uint8_t *operand_counts;
    struct sprof_cursor program; /* empty unless the header was sound */
};

struct sprof_line_row {
    uint32_t address; /* the low half, which is enough within a sequence */
    uint32_t file;
    uint32_t line;
    uint32_t discriminator;
};

struct sprof_line_rows {
    SPROF_VEC(struct sprof_line_row) all;
    struct sprof_ranges sequences; /* `value` is the first row, and `rank` the number of rows */
};

/* Fills a zeroed header from the table at `offset` in .debug_line. `base` may be NULL. */
void sprof_line_header_read(struct sprof_line_header *header, const struct sprof_object *object,
                            uint64_t offset, const char *base, struct sprof_findings *findings);
void sprof_line_header_free(struct sprof_line_header *header);

enum sprof_path_form {
    SPROF_PATH_TIDY,
    SPROF_PATH_RAW /* its parts joined as the compiler wrote them */
};

/* NULL when the header lists no such file. */
const char *sprof_line_header_path(struct sprof_line_header *header, uint64_t file,
                                   enum sprof_path_form form, struct sprof_arena *arena,
                                   struct sprof_findings *findings);

/* Fills zeroed rows, leaving out sequences that start below `code_start`. */
void sprof_line_rows_read(struct sprof_line_rows *rows, const struct sprof_line_header *header,
                          uint64_t code_start, struct sprof_findings *findings);
void sprof_line_rows_free(struct sprof_line_rows *rows);

/* NULL when no row covers the address. */
const struct sprof_line_row *sprof_line_rows_find(const struct sprof_line_rows *rows,
                                                  uint64_t address);

#endif
