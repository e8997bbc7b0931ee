#include <string.h>
#include <unistd.h>

#include "harness/program.h"
#include "harness/suite.h"

#define EXAMPLE SPROF_SOURCE_DIR "/examples/embed"

static const char *shell(const char *script)
{
    return run_ok(ARGV("bash", "-euo", "pipefail", "-c", script)).out;
}

static void install(void)
{
    setenv("BUILD", SPROF_BUILD_DIR, 1);
    setenv("EXAMPLE", EXAMPLE, 1);
    setenv("WORKLOAD", WORKLOAD("three_steps"), 1);
    shell("cmake --install \"$BUILD\" --prefix \"$PWD/usr\"");
}

START_TEST(the_installed_program_records_and_reports)
{
    install();
    assert_contains(shell("usr/bin/sprof record -q \"$WORKLOAD\"; usr/bin/sprof report"),
                    "tasks_spin.h:");
    ck_assert_str_eq(shell("usr/bin/sprof --version"), "sprof " SPROF_VERSION "\n");
}

START_TEST(the_example_builds_against_the_installed_libraries)
{
    install();
    shell(_i == 0 ? "cmake -G Ninja -S \"$EXAMPLE\" -B . -DCMAKE_PREFIX_PATH=\"$PWD/usr\"; cmake "
                    "--build ."
                  : "export PKG_CONFIG_PATH=$(dirname \"$(find usr -name sprof-sample.pc)\");"
                    "cc -std=c11 -Wall -Werror -o hottest \"$EXAMPLE/hottest.c\" $(pkg-config "
                    "--cflags --libs sprof-symbolizer)");
    const char *hottest = shell("./hottest \"$WORKLOAD\"");
    assert_contains(hottest, "spin_ms at ");
    assert_contains(hottest, "/tasks_spin.h:");
}

START_TEST(each_installed_header_stands_alone_and_serves_cxx)
{
    install();
    ck_assert_str_eq(
        shell("ls usr/include/sprof | xargs"),
        "catalog.h error.h input.h reader.h recorder.h report.h resolver.h run.h sample.h\n");
    shell("cc -std=c11 -pedantic -Wall -Werror -fsyntax-only -Iusr/include usr/include/sprof/*.h;"
          "export PKG_CONFIG_PATH=$(dirname \"$(find usr -name sprof-sample.pc)\");"
          "{ printf '#include \"%s\"\\n' usr/include/sprof/*.h; echo 'int main() { "
          "sprof_catalog_free(sprof_catalog_new()); }'; } > a.cc;"
          "c++ -Wall -Werror a.cc $(pkg-config --cflags --libs sprof-sample); ./a.out");
}

START_TEST(each_command_has_examples_and_a_man_page)
{
    install();
    assert_contains(
        shell(
            "for command in $(usr/share/sprof/completion-words usr/bin/sprof ''); do"
            "  usr/bin/sprof $command --help | sed -n '/^Examples:/,$p' | grep \"sprof $command\";"
            "  grep -h '^.SH EXAMPLES' usr/share/man/man1/sprof-$command.1; "
            "done; cat usr/share/man/man1/sprof.1"),
        "sprof-record(1)");
    assert_contains(shell("cat usr/share/man/man1/sprof-report.1"), "sprof-report \\- show");
}

static const char *complete(int shell_index, const char *line)
{
    static const char *const scripts[] = {
        "source usr/share/bash-completion/completions/sprof; COMP_WORDS=($1); [[ $1 != *' ' ]] || "
        "COMP_WORDS+=('');"
        "COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _sprof; echo \"${COMPREPLY[@]}\"",
        "fpath=($PWD/usr/share/zsh/vendor-completions); autoload _sprof; words=(\"${(@s: :)1}\"); "
        "CURRENT=$#words;"
        "compadd() { echo ${(M)${(P)2}:#$words[-1]*} }; _files() { echo }; _sprof"};
    return run_ok(ARGV(shell_index ? "zsh" : "bash", "-c", scripts[shell_index], "-", line)).out;
}

START_TEST(shells_complete_commands_options_and_values)
{
    install();
    ck_assert_str_eq(complete(_i, "usr/bin/sprof re"), "record report\n");
    ck_assert_str_eq(complete(_i, "usr/bin/sprof record --dur"), "--duration\n");
    ck_assert_str_eq(complete(_i, "usr/bin/sprof record --unwind "), "auto dwarf fp lbr\n");
    ck_assert_str_eq(complete(_i, "usr/bin/sprof record -e page-"), "page-faults\n");
    ck_assert_str_eq(complete(_i, "usr/bin/sprof report --by b"), "block branch\n");
    ck_assert_str_eq(complete(_i, "usr/bin/sprof record -- ls --dur"), "\n");
}

START_TEST(the_deb_depends_on_what_it_links)
{
    install();
    const char *contents =
        shell("cpack --config \"$BUILD/CPackConfig.cmake\" -B \"$PWD\" -D "
              "CPACK_DEBIAN_COMPRESSION_TYPE=zstd >&2;"
              "dpkg-deb --field sprof_*.deb Depends; dpkg-deb --contents sprof_*.deb");
    static const char *const expected[] = {"libdw1",
                                           "libpfm4",
                                           "libunwind8",
                                           "libcurl4",
                                           "./usr/bin/sprof\n",
                                           "./usr/bin/sprof-push\n",
                                           "man1/sprof-record.1"};
    for (size_t i = 0; i < sizeof(expected) / sizeof(*expected); i++)
        assert_contains(contents, expected[i]);
}

void add_tests(TCase *tests)
{
#ifdef __SANITIZE_ADDRESS__
    skip_suite("a sanitized build is not for installing; the plain build runs this suite");
#endif
    tcase_add_test(tests, the_installed_program_records_and_reports);
    tcase_add_loop_test(tests, the_example_builds_against_the_installed_libraries, 0, 2);
    tcase_add_test(tests, each_installed_header_stands_alone_and_serves_cxx);
    tcase_add_test(tests, each_command_has_examples_and_a_man_page);
    tcase_add_loop_test(tests, shells_complete_commands_options_and_values, 0, 2);
    tcase_add_test(tests, the_deb_depends_on_what_it_links);
}
