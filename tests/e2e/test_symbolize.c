#include <dlfcn.h>
#include <stdarg.h>
#include <stdio.h>

#include "harness/files.h"
#include "resolve/fixture.h"

#define UNKNOWN "0x0000000000000000\n??\n??:0\n"

static const char source[] =
    "static inline __attribute__((always_inline)) int inner(volatile int *p) { return *p * 3; }\n"
    "static int hidden(volatile int *p);\n"
    "int outer(volatile int *p) { int s = 0; for (int i = 0; i < *p; i++) s += inner(p); "
    "return s + hidden(p); }\n"
    "static __attribute__((noinline)) int hidden(volatile int *p) { return *p ^ 5; }\n";

static const char *text_of(const char *format, ...) __attribute__((format(printf, 1, 2)));
static const char *text_of(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    ck_assert_int_ge(vasprintf(&text, format, arguments), 0);
    va_end(arguments);
    return keep(text);
}

/* In the command, $0 is sprof. */
static struct outcome shell(const char *command)
{
    return run_program(ARGV("sh", "-c", command, SPROF_PROGRAM));
}

static const char *output_of(const char *command)
{
    return run_ok(ARGV("sh", "-c", command, SPROF_PROGRAM)).out;
}

/* Makes lib.so, and the file `all` with the address of each instruction but the padding between
 * functions, to which addr2line lends a name. */
static void build(const char *compiler)
{
    put_text_file("lib.c", source);
    output_of(text_of("%s -O1 -fPIC -shared -nostdlib lib.c -o lib.so && "
                      "objdump -d --no-show-raw-insn -j .text lib.so | grep -v 'nop\\|xchg' | "
                      "sed -n 's/^ *\\([0-9a-f]*\\):.*/\\1/p' > all",
                      compiler));
}

static const char *address_of(const char *function)
{
    return output_of(text_of("nm lib.so | sed -n 's/ . %s$//p' | tr -d '\\n'", function));
}

static const struct {
    const char *compiler, *flag, *sign;
} builds[] = {
    {"gcc -g", "", "(discriminator "},
    {"gcc -gdwarf-4", "", "\ninner\n"},
    {"gcc -g -gz", "", "\ninner\n"},
    {"gcc", "", "\nhidden\nlib.c:?\n"},
    {"clang -gdwarf-4", "", "\ninner\n"},
    {"gcc -x c++ -g -Dinline= -Dalways_inline=noinline", "", "\n_Z5outerPVi\n"},
    {"gcc -x c++ -g -Dinline= -Dalways_inline=noinline", "-C", "\nhidden(int volatile*)\n"},
#ifdef __x86_64__
    {"gcc -g -m32", "", "0x00001000\n"},
#endif
};

START_TEST(prints_what_addr2line_prints)
{
    build(builds[_i].compiler);
    output_of("printf '0\\n7fffffff\\n' >> all");
    const char *ours = output_of(text_of("$0 symbolize %s lib.so < all", builds[_i].flag));
    assert_contains(ours, builds[_i].sign);
    output_of(text_of("addr2line -afi %s -e lib.so < all > theirs", builds[_i].flag));
    put_text_file("ours", ours);
    ck_assert_str_eq(shell("diff ours theirs | head -20").out, "");
    ck_assert(
        !strcmp(output_of(text_of("$0 symbolize %s lib.so $(cat all)", builds[_i].flag)), ours));
}
END_TEST

START_TEST(reads_split_dwarf_and_zstd)
{
    build("gcc -g");
    const char *plain = output_of("$0 symbolize lib.so < all");
    build(_i ? "gcc -g -gsplit-dwarf" : "gcc -g -Wl,--compress-debug-sections=zstd");
    ck_assert(!strcmp(output_of("$0 symbolize lib.so < all"), plain));
}
END_TEST

START_TEST(stripped_code_borrows_no_name_and_debug_files_restore_it)
{
    build("gcc -g -fno-toplevel-reorder");
    const char *address = address_of("hidden");
    output_of("mkdir debug root && objcopy --only-keep-debug lib.so debug/lib.debug && "
              "objcopy -S --add-gnu-debuglink=debug/lib.debug lib.so root/app.so");
    assert_contains(run_ok(ARGV("addr2line", "-fe", "root/app.so", address)).out, "outer\n");
    struct outcome bare = run_ok(SPROF("symbolize", "root/app.so", address));
    ck_assert_str_eq(bare.out, text_of("0x%s\n??\n??:0\n", address));
    assert_contains(bare.err, "stripped");
    struct outcome named =
        run_ok(SPROF("symbolize", "--symfs", "root", "--debug-dir", "debug", "/app.so", address));
    assert_contains(named.out, "\nhidden\n");
    assert_contains(named.out, "/lib.c:4\n");
    ck_assert_str_eq(named.err, "");
}
END_TEST

START_TEST(takes_addresses_as_people_write_them)
{
    build("gcc -g");
    const char *clean = run_ok(SPROF("symbolize", "lib.so", "100a", "100b", "100c", "100d")).out;
    put_text_file("in", "\xef\xbb\xbf"
                        "0x100a\r\n\r\n \t0X100B \n\n00000000000000000100C\r100d");
    ck_assert_str_eq(output_of("$0 symbolize lib.so < in"), clean);
}
END_TEST

START_TEST(bad_lines_are_named_and_keep_their_place)
{
    build("gcc -g");
    const char *good = run_ok(SPROF("symbolize", "lib.so", "1000")).out;
    put_text_file("in", text_of("1000\r\nmain\n10000000000000000\n%01000d\n0x\n1000\n", 1));
    struct outcome outcome = shell("$0 symbolize lib.so < in");
    ck_assert_int_eq(outcome.status, 1);
    ck_assert_str_eq(outcome.out, text_of("%s" UNKNOWN UNKNOWN UNKNOWN UNKNOWN "%s", good, good));
    assert_contains(outcome.err, "line 2: \"main\" is not an address");
    ck_assert_int_eq(run_program(SPROF("symbolize", "lib.so", "main")).status, 2);
}
END_TEST

START_TEST(answers_a_coprocess_that_waits)
{
    build("gcc -g");
    const char *answers = output_of(
        "mkfifo to from; $0 symbolize lib.so < to > from & exec 3> to 4< from; "
        "for i in 1 2; do printf '0\\r' >&3; timeout 20 head -n 3 <&4; printf '\\n' >&3; done; "
        "exec 3>&-; wait");
    ck_assert_str_eq(answers, UNKNOWN UNKNOWN);
}
END_TEST

START_TEST(keeps_order_across_batches)
{
    build("gcc -g");
    output_of("yes \"$(tac all)\" | head -n 150000 > in");
    ck_assert_str_eq(output_of("$0 symbolize lib.so < in | cksum"),
                     output_of("addr2line -afi -e lib.so < in | cksum"));
}
END_TEST

START_TEST(unusable_files_get_a_cause)
{
    build("gcc -g");
    output_of(
        "gcc -g -c lib.c && head -c 64 /dev/zero | tr '\\0' '\\377' > junk && "
        "objcopy --update-section .debug_info=junk lib.so bad.so && head -c 5000 lib.so > cut.so");
    assert_contains(shell("$0 symbolize absent 0").err, "cannot read absent: No such file");
    assert_contains(shell("$0 symbolize lib.c 0").err, "not an ELF file");
    assert_contains(shell("$0 symbolize lib.o 0").err, "not linked");
    struct outcome bad = run_ok(SPROF("symbolize", "bad.so", address_of("outer")));
    assert_contains(bad.err, "corrupt");
    assert_contains(bad.out, "\nouter\n??:?\n");
    struct outcome cut = run_ok(SPROF("symbolize", "cut.so", address_of("outer")));
    assert_contains(cut.err, "corrupt");
    assert_contains(cut.out, "\n??\n??:0\n");
}
END_TEST

START_TEST(control_characters_in_names_are_escaped)
{
    build("gcc");
    const char *address = address_of("hidden");
    run_ok(ARGV("objcopy", "--redefine-sym", "hidden=a\n\033b", "lib.so"));
    assert_contains(run_ok(SPROF("symbolize", "lib.so", address)).out, "\na\\x0a\\x1bb\n");
}
END_TEST

/* The benchmark's comparison, on fewer addresses. */
START_TEST(agrees_with_peers_on_libc)
{
    Dl_info libc;
    ck_assert(dladdr(dlsym(RTLD_NEXT, "gnu_get_libc_version"), &libc));
    const char *share = output_of(text_of("PYTHONPATH='" SPROF_SOURCE_DIR "/scripts' python3 -B -m "
                                          "benchmarks.agreement \"$0\" '%s' 20000",
                                          libc.dli_fname));
    ck_assert_double_ge(strtod(share, NULL), 99.9);
}
END_TEST

START_TEST(takes_the_command_line_of_addr2line)
{
    build("gcc -g");
    ck_assert_str_eq(output_of("$0 symbolize -afi -e lib.so 1000 1002"),
                     output_of("addr2line -afi -e lib.so 1000 1002"));
    ck_assert_str_eq(output_of("$0 symbolize -Cfie lib.so < all"),
                     output_of("$0 symbolize lib.so < all"));
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, prints_what_addr2line_prints, 0, SPROF_COUNT_OF(builds));
    tcase_add_loop_test(tests, reads_split_dwarf_and_zstd, 0, 2);
    tcase_add_test(tests, stripped_code_borrows_no_name_and_debug_files_restore_it);
    tcase_add_test(tests, takes_addresses_as_people_write_them);
    tcase_add_test(tests, bad_lines_are_named_and_keep_their_place);
    tcase_add_test(tests, answers_a_coprocess_that_waits);
    tcase_add_test(tests, keeps_order_across_batches);
    tcase_add_test(tests, unusable_files_get_a_cause);
    tcase_add_test(tests, control_characters_in_names_are_escaped);
    tcase_add_test(tests, agrees_with_peers_on_libc);
    tcase_add_test(tests, takes_the_command_line_of_addr2line);
}
