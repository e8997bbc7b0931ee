/* The same source must give the same answers from every compiler, linker and debug format. */
#include <stdlib.h>
#include <unistd.h>

#include "resolve/fixture.h"

static const char *const c_programs[] = {
    KNOWN_PLACES("gcc"),          KNOWN_PLACES("gcc_parts"),   KNOWN_PLACES("gcc_dwarf4"),
    KNOWN_PLACES("gcc_no_id"),    KNOWN_PLACES("gcc_static"),  KNOWN_PLACES("gcc_lto"),
    KNOWN_PLACES("gcc_gc"),       KNOWN_PLACES("gcc_split"),   KNOWN_PLACES("gcc_split4"),
    KNOWN_PLACES("gcc_zlib"),     KNOWN_PLACES("gcc_mold"),    KNOWN_PLACES("clang"),
    KNOWN_PLACES("clang_dwarf4"), KNOWN_PLACES("clang_split"), KNOWN_PLACES("clang_lld"),
    KNOWN_PLACES("clang_lto")};
static const char *const cxx_programs[] = {KNOWN_PLACES("cxx"), KNOWN_PLACES("cxx_lto")};
static const char *const plt_programs[] = {KNOWN_PLACES("gcc"), KNOWN_PLACES("gcc_ibt"),
                                           KNOWN_PLACES("gcc_mold"), KNOWN_PLACES("clang_lld")};
static const char *const compressions[] = {"--compress-debug-sections=zlib-gnu",
                                           "--compress-debug-sections=zstd"};

START_TEST(c_has_its_functions_lines_and_inline_chains)
{
    struct marks marks = marks_of(c_programs[_i]);
    struct fixture fixture = fixture_for(module_of(c_programs[_i]), NULL);
    ck_assert_uint_eq(marks.count, 8);
    assert_marks_resolve(fixture, &marks);
    ck_assert_str_eq(note_of(fixture), "");

    const char *file = place_at(fixture, marks.at[0].offset, true)->frames[0].file;
    ck_assert_str_eq(file, KNOWN_PLACES_SOURCE);
    for (size_t i = 0; i < marks.count; i++) {
        const struct sprof_place *place = place_at(fixture, marks.at[i].offset, true);
        for (uint32_t depth = 0; depth < place->frame_count; depth++) {
            ck_assert_ptr_eq(place->frames[depth].file, file);
            ck_assert_ptr_eq(place->frames[depth].function->file, file);
        }
    }
    /* inner, middle, exported, hidden, split and main, however many copies each has. */
    ck_assert_uint_eq(sprof_resolver_function_count(fixture.resolver), 6);
}

START_TEST(cxx_is_demangled_and_qualified)
{
    struct marks marks = marks_of(cxx_programs[_i]);
    struct fixture fixture = fixture_for(module_of(cxx_programs[_i]), NULL);
    assert_marks_resolve(fixture, &marks);
    ck_assert_str_eq(
        function_at(fixture, marks.at[1])->name,
        "shapes::box<int (*)(char)>::operator<(shapes::box<int (*)(char)> const&) const");
}

START_TEST(other_compressions_are_read)
{
    if (run_program(ARGV("objcopy", compressions[_i], KNOWN_PLACES("gcc"), "packed")).status != 0) {
        skip_part("objcopy lacks a compression");
        return;
    }
    struct marks marks = marks_of("./packed");
    assert_marks_resolve(fixture_for(module_of("packed"), NULL), &marks);
}

START_TEST(symbols_alone_join_clones_and_cold_parts)
{
    run_ok(
        ARGV("objcopy", "--strip-debug", "--keep-file-symbols", KNOWN_PLACES("gcc_parts"), "bare"));
#ifdef __x86_64__ /* elsewhere gcc makes no cold parts by default */
    assert_contains(run_ok(ARGV("nm", "bare")).out, "split.constprop.0.cold");
#endif
    struct marks all = marks_of("./bare");
    struct marks marks = marks_in(&all, "split");
    struct fixture fixture = fixture_for(module_of("bare"), NULL);
    ck_assert_str_eq(function_at(fixture, marks.at[0])->name, "split");
    ck_assert_ptr_eq(function_at(fixture, marks.at[0]), function_at(fixture, marks.at[1]));
    assert_contains(note_of(fixture), "bare: no source lines");
    assert_contains(note_of(fixture), "-g");
}

/* Follows the first call in the program that objdump shows going to getenv's stub. */
START_TEST(plt_entries_are_named)
{
    const char *code = run_ok(ARGV("objdump", "-dF", "-j", ".text", plt_programs[_i])).out;
    const char *call = strstr(code, "<getenv");
    ck_assert_ptr_nonnull(call);
    uint64_t offset = strtoull(strstr(call, "0x"), NULL, 16);
    struct fixture fixture = fixture_for(module_of(plt_programs[_i]), NULL);
    ck_assert_str_eq(place_at(fixture, offset, false)->frames[0].function->name, "getenv@plt");
    ck_assert_str_eq(place_at(fixture, offset + 5, false)->frames[0].function->name, "getenv@plt");
}

void add_tests(TCase *tests)
{
    for (size_t i = 0; i < SPROF_COUNT_OF(c_programs); i++) {
        if (access(c_programs[i], X_OK) == 0)
            tcase_add_loop_test(tests, c_has_its_functions_lines_and_inline_chains, i, i + 1);
        else
            skip_part("no tools to build one of the C programs");
    }
    for (size_t i = 0; i < SPROF_COUNT_OF(plt_programs); i++) {
        if (access(plt_programs[i], X_OK) == 0)
            tcase_add_loop_test(tests, plt_entries_are_named, i, i + 1);
        else
            skip_part("no tools to build one of the PLTs");
    }
    if (access(cxx_programs[0], X_OK) == 0)
        tcase_add_loop_test(tests, cxx_is_demangled_and_qualified, 0, SPROF_COUNT_OF(cxx_programs));
    else
        skip_part("no g++");
    tcase_add_loop_test(tests, other_compressions_are_read, 0, SPROF_COUNT_OF(compressions));
    tcase_add_test(tests, symbols_alone_join_clones_and_cold_parts);
}
