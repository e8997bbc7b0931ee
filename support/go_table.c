#include "support/go_table.h"

#include "support/elf_file.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1

enum {
    INDEX_ENTRY_SIZE = 8,
    NAME_AT = 4,
    FRAME_PROGRAM_AT = 16,
    FLAGS_AT_1_18 = 37,
    FLAGS_AT_1_20 = 41,
    FLAG_TOP_FRAME = 1,
    FLAG_WRITES_SP = 2,
    MAX_FRAME_SIZE = 1 << 30,
    HEADER_TEXT_WORD = 2, /* after 8 bytes of its own */
    MODULE_TEXT_WORD = 22
};

static struct sprof_cursor from(struct sprof_cursor bytes, uint64_t offset)
{
    sprof_cursor_bytes(&bytes, offset);
    return bytes;
}

static uint32_t u32_at(struct sprof_cursor bytes, uint64_t offset)
{
    bytes = from(bytes, offset);
    return sprof_cursor_u32(&bytes);
}

/* Some linkers leave a pointer zero in the file, and state it only in its relocation. */
static uint64_t relocated_pointer(Elf *elf, uint64_t elf_addr)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_RELA)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Rela relocation;
        for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
            if (relocation.r_offset == elf_addr && GELF_R_SYM(relocation.r_info) == STN_UNDEF)
                return (uint64_t)relocation.r_addend;
        }
    }
    return 0;
}

/* 0 when there is none. */
static uint64_t pointer_in(Elf *elf, Elf_Scn *section, size_t offset, uint8_t word)
{
    GElf_Shdr header;
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    if (!data || !data->d_buf || !gelf_getshdr(section, &header))
        return 0;
    struct sprof_cursor field = from(sprof_cursor_over(data->d_buf, data->d_size), offset);
    uint64_t pointer = sprof_cursor_uint(&field, word);
    return pointer || field.failed ? pointer : relocated_pointer(elf, header.sh_addr + offset);
}

/* Go's text need not open .text. From 1.26 only the runtime's record of the module, which begins
 * by pointing at the table, says where it is. */
static uint64_t find_text_start(Elf *elf, Elf_Scn *table, uint8_t word)
{
    Elf_Scn *module = sprof_elf_section(elf, ".go.module");
    if (!module)
        return pointer_in(elf, table, sizeof(uint64_t) + (size_t)HEADER_TEXT_WORD * word, word);
    GElf_Shdr header;
    if (!gelf_getshdr(table, &header) || pointer_in(elf, module, 0, word) != header.sh_addr)
        return 0;
    return pointer_in(elf, module, (size_t)MODULE_TEXT_WORD * word, word);
}

struct sprof_go_table sprof_go_table_of(Elf *elf)
{
    Elf_Scn *section = sprof_elf_section(elf, ".gopclntab");
    if (!section)
        section = sprof_elf_section(elf, ".data.rel.ro.gopclntab");
    const Elf_Data *data = section ? elf_rawdata(section, NULL) : NULL;
    if (!data || !data->d_buf)
        return (struct sprof_go_table){0};
    const struct sprof_cursor all = sprof_cursor_over(data->d_buf, data->d_size);
    struct sprof_cursor header = all;
    uint32_t magic = sprof_cursor_u32(&header);
    sprof_cursor_u16(&header);
    struct sprof_go_table table = {.instruction_unit = sprof_cursor_u8(&header),
                                   .flags_at = magic == MAGIC_1_18 ? FLAGS_AT_1_18 : FLAGS_AT_1_20};
    uint8_t word = sprof_cursor_u8(&header);
    if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || (word != 4 && word != 8))
        return (struct sprof_go_table){0};
    uint64_t count = sprof_cursor_uint(&header, word);
    sprof_cursor_array(&header, 2, word); /* the number of files, and the start of text */
    table.text_start = find_text_start(elf, section, word);
    table.names = from(all, sprof_cursor_uint(&header, word));
    sprof_cursor_array(&header, 2, word); /* where units and files are */
    table.programs = from(all, sprof_cursor_uint(&header, word));
    table.functions = from(all, sprof_cursor_uint(&header, word));
    /* Without the start, every address would be wrong. */
    if (!header.failed && table.text_start != 0 && count < table.functions.left / INDEX_ENTRY_SIZE)
        table.count = count;
    return table;
}

static uint64_t start_of(const struct sprof_go_table *table, size_t index)
{
    return table->text_start + u32_at(table->functions, index * INDEX_ENTRY_SIZE);
}

bool sprof_go_function(const struct sprof_go_table *table, size_t index,
                       struct sprof_go_function *function)
{
    struct sprof_cursor entry = from(
        table->functions, u32_at(table->functions, index * INDEX_ENTRY_SIZE + sizeof(uint32_t)));
    struct sprof_cursor name = from(table->names, u32_at(entry, NAME_AT));
    struct sprof_cursor tail = from(entry, table->flags_at);
    uint8_t flags = sprof_cursor_u8(&tail);
    *function = (struct sprof_go_function){.name = sprof_cursor_string(&name),
                                           .start = start_of(table, index),
                                           .end = start_of(table, index + 1),
                                           .is_outermost = flags & FLAG_TOP_FRAME,
                                           .switches_stack = flags & FLAG_WRITES_SP,
                                           .frame_program = u32_at(entry, FRAME_PROGRAM_AT)};
    /* C code that is linked in among Go's has an entry with no program. */
    return !tail.failed && function->name[0] && function->start < function->end &&
           function->frame_program != 0;
}

bool sprof_go_function_at(const struct sprof_go_table *table, uint64_t elf_addr,
                          struct sprof_go_function *function)
{
    size_t low = 0;
    for (size_t high = table->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (start_of(table, middle) <= elf_addr)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 && sprof_go_function(table, low - 1, function) && elf_addr < function->end;
}

/* A program is pairs of a change in the value and a number of instruction units. */
bool sprof_go_frame_size(const struct sprof_go_table *table,
                         const struct sprof_go_function *function, uint64_t elf_addr, int32_t *size,
                         uint64_t *length)
{
    struct sprof_cursor program = from(table->programs, function->frame_program);
    uint64_t value = UINT64_MAX;
    uint64_t end = function->start;
    while (end <= elf_addr) {
        uint64_t next = sprof_cursor_delta(&program, value);
        if (program.failed || (next == value && end != function->start))
            return false;
        value = next;
        end += sprof_cursor_varint(&program) * table->instruction_unit;
    }
    *size = (int32_t)value;
    *length = end - elf_addr;
    return value < MAX_FRAME_SIZE;
}
