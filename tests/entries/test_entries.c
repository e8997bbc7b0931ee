/* Finding functions for probes, in programs that each test builds. */
#include <string.h>

#include "harness/files.h"
#include "harness/program.h"
#include "harness/suite.h"
#include "sprof/entries.h"

static struct sprof_entry_points entries;
static struct sprof_run run;
static struct sprof_error error;

static void shell(const char *script)
{
    run_ok(ARGV("sh", "-ec", script));
}

/* The file offset that objdump gives for the first symbol whose name starts so. */
static uint64_t offset_of(const char *path, const char *symbol)
{
    char label[256];
    snprintf(label, sizeof(label), "0 <%s", symbol);
    const char *at = strstr(run_ok(ARGV("objdump", "-dF", path)).out, label);
    ck_assert_msg(at, "no %s", symbol);
    return strtoull(strstr(at, "Offset: ") + strlen("Offset: "), NULL, 16);
}

static const char *find(const char *path, const char *function)
{
    sprof_run_clear(&run);
    ck_assert_msg(sprof_find_entries(path, function, &entries, &run, &error), "%s", error.message);
    return run.note_count > 0 ? run.notes[0] : "";
}

static void assert_found(const char *path, const char *function, const char *symbol)
{
    find(path, function);
    ck_assert_uint_eq(entries.count, 1);
    ck_assert_uint_eq(entries.offsets[0], offset_of(path, symbol));
}

static const char *refusal(const char *path, const char *function)
{
    ck_assert(!sprof_find_entries(path, function, &entries, &run, &error));
    return error.message;
}

#define CC "cc -O2 -g -falign-functions=16 "

static void write_c_sources(void)
{
    put_text_file("a.c", "volatile int sink;\n"
                         "__attribute__((noipa)) static void twin(void) { sink = 1; }\n"
                         "void both(void) { sink = 2; }\n"
                         "static void gone(void) { sink = 3; }\n"
                         "static void *choose(void) { return both; }\n"
                         "void chosen(void) __attribute__((ifunc(\"choose\")));\n"
                         "__attribute__((noipa)) void plain(void) { sink = 4; }\n"
                         "int main(void) { twin(); both(); gone(); return 0; }\n");
    put_text_file("b.c", "extern volatile int sink;\n"
                         "__attribute__((noipa)) static void twin(void) { sink = 5; }\n"
                         "void other(void) { twin(); }\n");
}

static const char *const kinds[] = {CC "-pie -fpie -o p a.c b.c", CC "-no-pie -o p a.c b.c",
                                    CC "-shared -fpic -o p a.c b.c"};

START_TEST(a_function_s_offset_is_objdump_s)
{
    write_c_sources();
    shell(kinds[_i]);
    ck_assert_str_eq(find("p", "plain"), "");
    assert_found("p", "plain", "plain>");
}

START_TEST(doubtful_functions_are_explained)
{
    write_c_sources();
    shell(kinds[0]);
    assert_contains(refusal("p", "twin"), "twin@a.c at 0x");
    assert_contains(error.message, "twin@b.c at 0x");
    char address[32];
    ck_assert_int_eq(sscanf(strstr(error.message, "b.c at "), "b.c at %30[0-9a-fx]", address), 1);
    find("p", address);
    uint64_t second = entries.offsets[0];
    find("p", "twin@b.c");
    ck_assert_uint_eq(entries.offsets[0], second);
    find("p", "twin@a.c");
    ck_assert_uint_ne(entries.offsets[0], second);
    address[strlen(address) - 1] = '1';
    assert_contains(refusal("p", address), "no function of p starts at");

    assert_contains(find("p", "both"), "both is also inlined in 1 place");
    assert_contains(refusal("p", "gone"), "inlined wherever it is called");
    assert_contains(refusal("p", "chosen"), "is an ifunc");
    assert_contains(refusal("p", "PLAI"), "p has no function PLAI. It has: plain");
    assert_contains(refusal("a.c", "main"), "no ELF program");
}

START_TEST(a_stripped_program_needs_its_debug_file)
{
    write_c_sources();
    shell(kinds[0]);
    shell("objcopy --only-keep-debug p p.debug; objcopy -S --add-gnu-debuglink=p.debug p q");
    const char *path = keep(realpath("q", NULL));
    find(path, "plain");
    ck_assert_uint_eq(entries.offsets[0], offset_of("p", "plain>"));
    shell("rm p.debug");
    assert_contains(refusal(path, "plain"), "is stripped");
}

START_TEST(clones_are_probed_and_pieces_are_not)
{
    put_text_file("a.c", "volatile int sink;\n"
                         "#define COPY(n, symbol) void copy##n(void) __asm__(symbol); \\\n"
                         "    void copy##n(void) { sink = n; }\n"
                         "COPY(1, \"f\") COPY(2, \"f.constprop.0\") COPY(3, \"f.cold\")\n"
                         "COPY(4, \"f.part.0\") COPY(5, \"g.part.0\")\n"
                         "int main(void) { return 0; }\n");
    shell(CC "-o p a.c");
    assert_contains(find("p", "f"), "all 2 copies are probed");
    ck_assert_uint_eq(entries.offsets[0] + entries.offsets[1],
                      offset_of("p", "f>") + offset_of("p", "f.constprop.0>"));
    assert_contains(refusal("p", "g"), "g.part.0");
}

START_TEST(mangled_functions_have_their_written_names)
{
    put_text_file("a.c", "volatile int sink;\n"
                         "#define NAMED(n, symbol) void named##n(void) __asm__(symbol); \\\n"
                         "    void named##n(void) { sink = n; }\n"
                         "NAMED(1, \"_ZN2db5Table4findEi\") NAMED(2, \"_ZN2db5Table4findEPKci\")\n"
                         "NAMED(3, \"_ZNK2db5Table4sizeEv\") NAMED(4, \"_ZN2db4sortIiEEvPT_\")\n"
                         "NAMED(5, \"_ZN3app5parse17h0123456789abcdefE\")\n"
                         "NAMED(6, \"_RNvCs1234_3app4load\")\n"
                         "int main(void) { return 0; }\n");
    shell(CC "-o p a.c");
    assert_contains(refusal("p", "db::Table::find"), "db::Table::find(char const*, int) at 0x");
    assert_found("p", "db::Table::find(char const *,int)", "_ZN2db5Table4findEPKci");
    assert_found("p", "_ZN2db5Table4findEi", "_ZN2db5Table4findEi");
    assert_found("p", "db::Table::size", "_ZNK2db5Table4sizeEv");
    assert_found("p", "Table::size", "_ZNK2db5Table4sizeEv");
    assert_found("p", "db::sort", "_ZN2db4sortIiEEvPT_");
    assert_found("p", "db::sort<int>", "_ZN2db4sortIiEEvPT_");
    assert_found("p", "app::parse", "_ZN3app5parse");
    assert_found("p", "app::load", "_RNvCs1234_3app4load");
}

static void clear_run(void)
{
    sprof_run_clear(&run);
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, NULL, clear_run);
    tcase_add_loop_test(tests, a_function_s_offset_is_objdump_s, 0, sizeof(kinds) / sizeof(*kinds));
    tcase_add_test(tests, doubtful_functions_are_explained);
    tcase_add_test(tests, a_stripped_program_needs_its_debug_file);
    tcase_add_test(tests, clones_are_probed_and_pieces_are_not);
    tcase_add_test(tests, mangled_functions_have_their_written_names);
}
