/* Made-up programs with one Go function, which state the start of text in each known way. */
#include "harness/suite.h"
#include "support/elf_file.h"
#include "support/go_table.h"

#define NAMES "\0.gopclntab\0.go.module"
#define PLACE(member)                                                                              \
    .sh_addr = BASE + offsetof(struct program, member),                                            \
    .sh_offset = offsetof(struct program, member), .sh_size = sizeof(program->member)

enum {
    BASE = 0x500000,
    TEXT = 0x401100,
    FUNCTION_SIZE = 32
};

struct table {
    uint32_t magic;
    uint8_t sizes[4];
    uint64_t count, file_count, text, names_at, units_at, files_at, programs_at, functions_at;
    char name[16];
    uint32_t index[4];
    uint32_t function[12];
};

struct program {
    Elf64_Ehdr header;
    Elf64_Shdr sections[5];
    struct table table;
    uint64_t module[24];
    Elf64_Rela relocations[2];
    char names[sizeof(NAMES)];
};

static void make_program(struct program *program)
{
    *program = (struct program){
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, 1},
                   .e_version = EV_CURRENT,
                   .e_shoff = offsetof(struct program, sections),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = 5,
                   .e_shstrndx = 1},
        .sections = {{0},
                     {.sh_type = SHT_STRTAB, PLACE(names)},
                     {.sh_name = 1, .sh_type = SHT_PROGBITS, PLACE(table)},
                     {.sh_name = sizeof("\0.gopclntab"), .sh_type = SHT_PROGBITS, PLACE(module)},
                     {.sh_type = SHT_RELA, PLACE(relocations)}},
        .table = {.magic = 0xfffffff1,
                  .sizes = {0, 0, 1, 8},
                  .count = 1,
                  .names_at = offsetof(struct table, name),
                  .functions_at = offsetof(struct table, index),
                  .name = "main.hot",
                  .index = {0, sizeof(program->table.index), FUNCTION_SIZE},
                  .function[4] = 1},
        .names = NAMES};
}

static void set_pointer(struct program *program, uint64_t *field, uint64_t value, bool relocated)
{
    if (!relocated) {
        *field = value;
        return;
    }
    program->relocations[program->relocations[0].r_offset != 0] = (Elf64_Rela){
        BASE + (uint64_t)((char *)field - (char *)program), R_X86_64_RELATIVE, (int64_t)value};
}

static uint64_t start_of_function(const struct program *program)
{
    Elf *elf = sprof_elf_from_memory(program, sizeof(*program));
    ck_assert_ptr_nonnull(elf);
    struct sprof_go_table table = sprof_go_table_of(elf);
    struct sprof_go_function function;
    bool found = table.count == 1 && sprof_go_function(&table, 0, &function);
    ck_assert(!found || strcmp(function.name, "main.hot") == 0);
    elf_end(elf);
    return found ? function.start : 0;
}

START_TEST(table_states_the_start)
{
    struct program program;
    make_program(&program);
    program.sections[3].sh_name = 0;
    ck_assert_uint_eq(start_of_function(&program), 0);
    set_pointer(&program, &program.table.text, TEXT, _i);
    ck_assert_uint_eq(start_of_function(&program), TEXT);
}

START_TEST(module_states_the_start_for_its_own_table)
{
    struct program program;
    make_program(&program);
    set_pointer(&program, &program.module[22], TEXT, _i);
    ck_assert_uint_eq(start_of_function(&program), 0);
    set_pointer(&program, &program.module[0], program.sections[2].sh_addr, _i);
    ck_assert_uint_eq(start_of_function(&program), TEXT);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, table_states_the_start, 0, 2);
    tcase_add_loop_test(tests, module_states_the_start_for_its_own_table, 0, 2);
}
