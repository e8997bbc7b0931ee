/* Names and whole stacks, however a binary is laid out on disk or in memory. */
#include <elf.h>
#include <stdbool.h>
#include <stdlib.h>

#include "e2e/built.h"
#include "e2e/recorded_users.h"
#include "harness/folded.h"

#define WHOLE MAIN "work;outer;hot"
#define RECORD(...) SPROF("record", "-e", "cpu-clock:u", __VA_ARGS__)
#define FOLDED(...) (run_ok(SPROF("export", "--format", "folded", __VA_ARGS__)).out)

/* The rest is start-up, and reading the clock. */
static const double MOST = 0.85;

/* The script finds the sources in the test's folder, and `choice` in $1. */
static void shell(const char *script, const char *choice)
{
    const char *sources = SPROF_SOURCE_DIR "/tests/workloads/layouts/.";
    run_ok(ARGV("cp", "-r", sources, "."));
    run_ok(ARGV("sh", "-ec", script, "sh", choice));
}

static void assert_recorded_share(const char *pattern)
{
    run_ok(RECORD("./app"));
    assert_share(FOLDED("sprof.data"), pattern, MOST);
}

static const char *const bolt_flags[] = {"-lite=1", "-use-old-text -align-text=16"};

START_TEST(bolt_leaves_stacks_whole)
{
    shell("gcc -O2 -fno-reorder-blocks-and-partition main.c work.c -o plain -Wl,-q;"
          "printf 'no_lbr\\n1 hot 0 100\\n1 main 0 100\\n' >profile;"
          "/usr/lib/llvm-16/bin/llvm-bolt plain -o app -data=profile -reorder-blocks=ext-tsp "
          "-reorder-functions=hfsort -split-functions $1",
          bolt_flags[_i]);
    assert_recorded_share(WHOLE "$");
}

static const struct {
    const char *compiler;
    const char *answer;
} bolted[] = {{"clang -gdwarf-5", "/work.c:"},
              {"gcc -fno-reorder-blocks-and-partition -gdwarf-4", "/work.c:"},
              {"gcc -fno-reorder-blocks-and-partition -gdwarf-5", "hot\n??:?"}};

START_TEST(bolt_leaves_lines_right_or_unknown)
{
    shell("$1 -O2 -ffunction-sections main.c work.c -o plain -Wl,-q;"
          "printf 'no_lbr\\n1 hot 0 100\\n' >profile;"
          "/usr/lib/llvm-16/bin/llvm-bolt plain -o app -data=profile -update-debug-sections",
          bolted[_i].compiler);
    const char *address = run_ok(ARGV("sh", "-c", "nm app | awk '/ hot$/ { printf $1 }'")).out;
    struct outcome outcome = run_ok(SPROF("symbolize", "app", address));
    assert_contains(outcome.out, bolted[_i].answer);
    ck_assert_int_eq(strstr(outcome.err, "-gdwarf-4") != NULL, strchr(outcome.out, '?') != NULL);
}

#if defined(__x86_64__)
#define SPIN "loop: dec %rdi; jnz loop; ret"
#else
#define SPIN "loop: subs x0, x0, 1; b.ne loop; ret"
#endif

/* Untyped, its label could be a function. Without local symbols, hidden() could be part of it. */
static const struct {
    const char *type;
    const char *flags;
    const char *name;
} sizeless[] = {{".type kernel, %function", "", "kernel$"},
                {"", "", "loop$"},
                {".type kernel, %function", "-Wl,-x -fno-asynchronous-unwind-tables", NULL}};

START_TEST(a_function_with_no_size_reaches_to_the_next)
{
    put_text_file("kernel.s", "kernel: nop; " SPIN "\n.globl kernel\n");
    put_text_file("app.c", "void kernel(long);\n"
                           "static void hidden(void) { for (volatile int i = 0; i < 4e7; i++); }\n"
                           "int main(void) { kernel(200000000); hidden(); }\n");
    shell("echo \"$1\" >>kernel.s", sizeless[_i].type);
    shell("gcc kernel.s app.c -o app -z noexecstack $1", sizeless[_i].flags);
    run_ok(RECORD("./app"));
    const char *folded = FOLDED("sprof.data");
    if (!sizeless[_i].name) {
        ck_assert_double_lt(share_matching(folded, "kernel$"), 0.05);
        return;
    }
    assert_share(folded, "hidden$", 0.1);
    assert_share(folded, sizeless[_i].name, 0.1);
    ck_assert_double_lt(share_matching(folded, "app\\+0x[0-9a-f]+$"), 0.02);
}

static const char *const linkings[] = {"-fuse-ld=lld -no-pie",
                                       "-Wl,--section-start=.text=0x5000000"};

START_TEST(a_debug_file_does_without_its_binary)
{
    shell("gcc -O2 -g main.c work.c -o app -Wl,--build-id $1; mkdir debug;"
          "objcopy --only-keep-debug app debug/any; strip app",
          linkings[_i]);
    run_ok(RECORD("--no-cache", "./app"));
    run_ok(ARGV("rm", "app"));
    assert_contains(report_notes(report_by("function", "sprof.data")), "cannot be read");
    assert_share(FOLDED("--debug-dir", "debug"), WHOLE ";step$", MOST);
    run_ok(SPROF("pack", "--debug-dir", "debug", "-o", "packed"));
    assert_share(FOLDED("packed"), WHOLE ";step$", MOST);
}

START_TEST(a_debug_file_gives_unwind_tables)
{
    shell("gcc -O2 -g -fno-asynchronous-unwind-tables main.c work.c -o app -Wl,--build-id;"
          "objcopy --only-keep-debug app apart; strip app; objcopy --add-gnu-debuglink=apart app",
          "");
    assert_recorded_share(WHOLE ";step$");
}

static const char *const packagings[] = {
    "CC='gcc -gdwarf-4' DWP=dwp", "CC='gcc -gdwarf-4 -ffunction-sections' DWP=llvm-dwp-14",
    "CC='clang -gdwarf-4' DWP=dwp", "CC='clang -gdwarf-5' DWP=llvm-dwp-14",
    "CC='clang -gdwarf-5 -ffunction-sections' DWP=llvm-dwp-14"};

START_TEST(a_package_gives_what_its_dwo_files_gave)
{
    shell("eval $1; $CC -O2 -gsplit-dwarf -c main.c work.c; $CC main.o work.o -o app;"
          "$DWP main.dwo work.dwo -o package",
          packagings[_i]);
    run_ok(RECORD("./app"));
    const char *expected = FOLDED("sprof.data");
    assert_share(expected, WHOLE ";step$", MOST);
    run_ok(ARGV("rm", "main.dwo", "work.dwo"));
    ck_assert_str_ne(FOLDED("sprof.data"), expected);
    run_ok(ARGV("mv", "package", "app.dwp"));
    ck_assert_str_eq(FOLDED("sprof.data"), expected);
    shell("mkdir debug; mv app.dwp debug; rm app", "");
    ck_assert_str_eq(FOLDED("--debug-dir", "debug"), expected);
}

static void build_mover(bool is_large)
{
    /* More than is compared at a time. */
    put_text_file("pad.c", "asm(\".text; .fill 9000000, 1, 1\");\n");
    shell("gcc -O2 -shared -fPIC $1 work.c -o libwork.so;"
          "gcc -O2 -D_GNU_SOURCE mover.c -o app -L. -lwork -Wl,-rpath,'$ORIGIN'",
          is_large ? "pad.c" : "");
}

static const char *const moves[] = {"anonymous", "memfd"};

START_TEST(text_that_moves_keeps_its_names)
{
    const char *how = moves[choose_user(_i)];
    build_mover(false);
    run_as_user_ok(RECORD("./app", how));
    assert_share(FOLDED("sprof.data"), WHOLE "$", MOST);
}

START_TEST(text_that_moved_before_the_attach_keeps_its_names)
{
    const char *how = moves[choose_user(_i)];
    build_mover(true);
    struct child target = start_target_as_user(ARGV("./app", how, "wait"));
    struct child sprof = start_recording_as_user(RECORD("-p", id_text(target.pid)));
    run_target(&target);
    finish_recording(&sprof);
    assert_share(FOLDED("sprof.data"), WHOLE "$", MOST);
}

START_TEST(other_bytes_in_its_place_get_no_names)
{
    build_mover(false);
    run_ok(RECORD("./app", "changed"));
    const char *folded = FOLDED("sprof.data");
    ck_assert_double_eq(share_matching(folded, "hot"), 0);
    assert_share(folded, "unnamed JIT code", MOST);
}

/* The library has no data or imports, so mapping it is enough. */
#define ARCHIVE_USER                                                                               \
    "#include <fcntl.h>\n#include <sys/mman.h>\n"                                                  \
    "int main(void) {\n"                                                                           \
    "  int fd = open(\"archive\", O_RDONLY);\n"                                                    \
    "  char *text = mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 65536 + AT / 4096 * "    \
    "4096);\n"                                                                                     \
    "  ((void (*)(void))(text + AT % 4096))();\n"                                                  \
    "}\n"

static const struct {
    const char *script;
    const char *module;
} archives[] = {
    {"python3 -c \"import zipfile; i = zipfile.ZipInfo('lib/in.so');"
     "i.extra = b'5\\xd9\\xd5\\xff' + bytes(65493); z = zipfile.ZipFile('archive', 'w');"
     "z.writestr(i, open('in.so', 'rb').read()); z.close()\"",
     "in.so"},
    {"objcopy -R .note.gnu.build-id in.so; truncate -s 65536 archive; cat in.so in.c >>archive",
     "elf@0x10000"}};

START_TEST(a_library_is_found_inside_an_archive)
{
    int kind = choose_user(_i);
    put_text_file("in.c", "static void hot(void) { for (volatile int i = 0; i < 5e7; i++); }\n"
                          "void entry(void) { hot(); }\n");
    put_text_file("app.c", ARCHIVE_USER);
    shell("gcc -shared -fPIC -nostdlib in.c -o in.so; eval \"$1\";"
          "gcc app.c -o app -DAT=0x$(nm in.so | sed -n 's/ T entry//p'); rm in.so",
          archives[kind].script);
    run_as_user_ok(RECORD("--no-cache", "./app"));
    assert_share(FOLDED("sprof.data"), MAIN "entry;hot$", MOST);
    ck_assert(row_with(report_by("module", "sprof.data"), "module", archives[kind].module));
    run_ok(SPROF("pack", "-o", "packed"));
    run_ok(RECORD("-o", "cached", "./app"));
    run_ok(ARGV("rm", "archive"));
    assert_share(FOLDED("packed"), MAIN "entry;hot$", MOST);
    assert_share(FOLDED("cached"), MAIN "entry;hot$", MOST);
}

enum loss {
    NO_SECTIONS,
    NO_SECTION_NAMES,
    CUT_SHORT,
    LOSS_COUNT
};

static void damage(const char *path, enum loss loss)
{
    size_t size;
    Elf64_Ehdr *header = (Elf64_Ehdr *)file_contents(path, &size);
    if (loss != NO_SECTION_NAMES)
        size = header->e_shoff;
    if (loss != CUT_SHORT)
        header->e_shstrndx = 0;
    if (loss == NO_SECTIONS)
        header->e_shoff = header->e_shnum = 0;
    put_file(path, header, size);
}

START_TEST(segments_stand_in_for_lost_sections)
{
    shell("gcc -O2 -rdynamic main.c work.c -o app $1",
          _i < LOSS_COUNT ? "-Wl,--hash-style=gnu" : "-fuse-ld=lld -Wl,--hash-style=sysv");
    damage("app", _i % LOSS_COUNT);
    assert_recorded_share(WHOLE "$");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, bolt_leaves_stacks_whole, 0, SPROF_COUNT_OF(bolt_flags));
    tcase_add_loop_test(tests, bolt_leaves_lines_right_or_unknown, 0, SPROF_COUNT_OF(bolted));
    tcase_add_loop_test(tests, a_function_with_no_size_reaches_to_the_next, 0,
                        SPROF_COUNT_OF(sizeless));
    tcase_add_loop_test(tests, a_debug_file_does_without_its_binary, 0, SPROF_COUNT_OF(linkings));
    tcase_add_test(tests, a_debug_file_gives_unwind_tables);
    tcase_add_loop_test(tests, a_package_gives_what_its_dwo_files_gave, 0,
                        SPROF_COUNT_OF(packagings));
    add_for_each_user(tests, text_that_moves_keeps_its_names, SPROF_COUNT_OF(moves));
    add_for_each_user(tests, text_that_moved_before_the_attach_keeps_its_names,
                      SPROF_COUNT_OF(moves));
    tcase_add_test(tests, other_bytes_in_its_place_get_no_names);
    add_for_each_user(tests, a_library_is_found_inside_an_archive, SPROF_COUNT_OF(archives));
    tcase_add_loop_test(tests, segments_stand_in_for_lost_sections, 0, LOSS_COUNT + 1);
}
