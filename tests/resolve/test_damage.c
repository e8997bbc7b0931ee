/* A damaged binary may lose names, but must never crash or hang the resolver. */
#include "harness/random.h"
#include "resolve/binary.h"
#include "resolve/fixture.h"
#include "resolve/object.h"
#include "support/file.h"

enum {
    ROUNDS = 300
};

static const char *const programs[] = {KNOWN_PLACES("gcc"), KNOWN_PLACES("gcc_dwarf4"),
                                       KNOWN_PLACES("gcc_lto"), KNOWN_PLACES("gcc_zlib")};

static GElf_Shdr section_header(const char *program, const char *name)
{
    struct sprof_object object;
    GElf_Shdr header = {0};
    ck_assert(sprof_object_open(&object, program));
    gelf_getshdr(sprof_elf_section(object.elf, name), &header);
    sprof_object_close(&object);
    return header;
}

START_TEST(ruined_dwarf_leaves_the_symbols_and_a_note)
{
    static const char *const sections[] = {".debug_info", ".debug_abbrev", ".debug_line",
                                           ".debug_str"};
    size_t size;
    char *bytes = keep(sprof_read_file(programs[0], SIZE_MAX, &size));
    GElf_Shdr header = section_header(programs[0], sections[_i]);
    memset(bytes + header.sh_offset, 0xee, header.sh_size);
    write_whole_file("app", bytes, size);
    struct fixture fixture = fixture_for(module_of("app"), NULL);
    ck_assert_str_eq(function_at(fixture, marks_of(programs[0]).at[0])->name, "exported");
    assert_contains(note_of(fixture), "corrupt");
}

START_TEST(a_file_cut_short_gives_a_note)
{
    size_t size;
    char *bytes = keep(sprof_read_file(programs[0], SIZE_MAX, &size));
    write_whole_file("app", bytes, _i ? size / 2 : 0);
    struct sprof_module module = module_of(programs[0]);
    module.path = "app";
    struct marks marks = marks_of(programs[0]);
    struct fixture fixture = fixture_for(module, NULL);
    assert_marks_unnamed(fixture, &marks);
    assert_contains(note_of(fixture), _i ? "corrupt" : "not an ELF file");
}

static void resolve_all_code(GElf_Shdr text)
{
    struct sprof_binary *binary =
        sprof_binary_open(&(struct sprof_module){.kind = SPROF_MODULE_FILE, .path = "app"},
                          &(struct sprof_resolver_options){0});
    struct sprof_frame frames[SPROF_MAX_INLINE_FRAMES];
    bool all_have_a_name = true;
    for (uint64_t at = 0; at < text.sh_size; at += at < 1024 ? 5 : 1024)
        all_have_a_name &= sprof_binary_resolve(binary, text.sh_addr + at, frames) > 0 &&
                           frames[0].function->name[0];
    ck_assert(all_have_a_name);
    sprof_binary_close(binary);
}

START_TEST(random_damage_is_survived)
{
    static const char *const sections[] = {
        ".debug_info", ".debug_abbrev", ".debug_line", ".debug_rnglists", ".debug_ranges",
        ".symtab",     ".eh_frame",     ".rela.plt",   ".shstrtab",       ".none"};
    size_t size;
    const char *sound = keep(sprof_read_file(programs[_i], SIZE_MAX, &size));
    char *bytes = keep(malloc(size));
    GElf_Shdr text = section_header(programs[_i], ".text");
    uint64_t state = 1 + _i;
    for (int round = 0; round < ROUNDS; round++) {
        GElf_Shdr target = section_header(programs[_i], sections[round % SPROF_COUNT_OF(sections)]);
        if (!target.sh_size) /* the section headers, at the end of the file */
            target = (GElf_Shdr){.sh_offset = size - 2048, .sh_size = 2048};
        memcpy(bytes, sound, size);
        for (uint64_t left = 1 + next_random(&state) % 8; left > 0; left--) {
            uint64_t at = target.sh_offset + next_random(&state) % target.sh_size;
            bytes[at] = (char)next_random(&state);
        }
        write_whole_file("app", bytes, size);
        resolve_all_code(text);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, ruined_dwarf_leaves_the_symbols_and_a_note, 0, 4);
    tcase_add_loop_test(tests, a_file_cut_short_gives_a_note, 0, 2);
    tcase_add_loop_test(tests, random_damage_is_survived, 0, SPROF_COUNT_OF(programs));
}
