#include <string.h>
#include <unistd.h>

#include "e2e/recorded_targets.h"
#include "harness/sanitizer.h"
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

static void assert_dependencies_and_contents(void)
{
    const char *contents = shell("dpkg-deb --field ours.deb Depends; dpkg-deb --contents ours.deb");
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

/* glibc.deb has the programs of this machine's libc-devtools. */
static void make_packages(void)
{
    setenv("BUILD", SPROF_BUILD_DIR, 1);
    shell("cpack --config \"$BUILD/CPackConfig.cmake\" -B \"$PWD\" -D "
          "CPACK_DEBIAN_COMPRESSION_TYPE=zstd; mv sprof_*.deb ours.deb; umask 022;"
          "mkdir -p {glibc,pages}/DEBIAN glibc/usr/bin pages/usr/share/man/man1;"
          "for file in $(dpkg --listfiles libc-devtools | grep ^/usr/bin/ | grep -v glibc$); do"
          "  cp \"$(dpkg-divert --truename $file)\" glibc$file; "
          "done;"
          "echo page | gzip >pages/usr/share/man/man1/sprof.1.gz;"
          "pack() {"
          "  printf '%s\\n' \"Package: $2\" 'Version: 1' 'Architecture: all' 'Maintainer: none' "
          "    'Description: none' >$1/DEBIAN/control; dpkg-deb --root-owner-group --build $1; };"
          "pack glibc libc-devtools; pack pages manpages");
}

/* Never as root, so that no mistake can reach this machine's own files. */
static void dpkg(const char *action, const char *package)
{
    const char *script = "mkdir -p root/var/lib/dpkg && dpkg --root=\"$PWD/root\" --log=root/log "
                         "--force-script-chrootless,not-root,bad-path,depends \"$0\" $1";
    struct child child = start_program(ARGV("sh", "-c", script, action, package),
                                       geteuid() == 0 ? become_nobody : NULL);
    struct outcome outcome = finish_program(&child);
    ck_assert_msg(outcome.status == 0, "dpkg %s %s: %.2000s", action, package, outcome.err);
}

static void assert_glibc_is_called(const char *name)
{
    setenv("NAME", name, 1);
    shell("cmp glibc/usr/bin/sprof root/usr/bin/$NAME;"
          "cmp pages/usr/share/man/man1/sprof.1.gz root/usr/share/man/man1/$NAME.1.gz");
}

static void assert_installed(void)
{
    assert_glibc_is_called("sprof.glibc");
    ck_assert_str_eq(shell("root/usr/bin/sprof --version; cd root/usr/share/man/man1; ls sprof.1*"),
                     "sprof " SPROF_VERSION "\nsprof.1\n");
}

static void assert_removed(void)
{
    assert_glibc_is_called("sprof");
    ck_assert_str_eq(shell("find root/usr -name '*glibc*'; cat root/var/lib/dpkg/diversions"), "");
}

START_TEST(the_deb_installs_beside_glibc_and_restores_it)
{
    make_packages();
    assert_dependencies_and_contents();
    shell("chmod 777 .; chmod 644 *.deb");
    dpkg("--install", "glibc.deb pages.deb");
    dpkg("--install", "ours.deb");
    assert_installed();
    /* To dpkg, installing again is an upgrade. */
    dpkg("--install", "ours.deb");
    assert_installed();
    dpkg("--install", "glibc.deb pages.deb");
    assert_installed();
    dpkg("--remove", "sprof");
    assert_removed();

    /* The other way round, from a release that diverted nothing. */
    dpkg("--purge", "sprof libc-devtools manpages");
    shell("umask 022; dpkg-deb --raw-extract ours.deb old; rm old/DEBIAN/p*;"
          "dpkg-deb --root-owner-group -Znone --build old");
    dpkg("--install", "old.deb");
    dpkg("--install", "ours.deb");
    dpkg("--install", "glibc.deb pages.deb");
    assert_installed();
    dpkg("--purge", "sprof");
    assert_removed();
}

void add_tests(TCase *tests)
{
    if (is_sanitized())
        skip_suite("a sanitized build is not for installing");
    tcase_add_test(tests, the_installed_program_records_and_reports);
    tcase_add_loop_test(tests, the_example_builds_against_the_installed_libraries, 0, 2);
    tcase_add_test(tests, each_installed_header_stands_alone_and_serves_cxx);
    tcase_add_test(tests, each_command_has_examples_and_a_man_page);
    tcase_add_loop_test(tests, shells_complete_commands_options_and_values, 0, 2);
    tcase_add_test(tests, the_deb_installs_beside_glibc_and_restores_it);
}
