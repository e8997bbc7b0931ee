/* Every way to a debug file, and what may lie in wait on it. */
#include <arpa/inet.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "resolve/fixture.h"

#define IN_STORE                                                                                   \
    (&(struct sprof_resolver_options){.debug_dirs = ARGV("store"), .debug_dir_count = 1})

static const char *const places_in_store[] = {"store/app.debug", "store/deep/any name"};
static const char *const fifo_paths[] = {"app.debug", ".debug/app.debug", "store/app.debug",
                                         "store/other"};

static void shell(const char *command)
{
    run_ok(ARGV("sh", "-ec", command));
}

static void strip_app(const char *debug_path)
{
    shell("mkdir -p store/deep .debug");
    run_ok(ARGV("objcopy", "--only-keep-debug", KNOWN_PLACES("gcc"), debug_path));
    run_ok(ARGV("objcopy", "--strip-all", KNOWN_PLACES("gcc"), "app"));
}

START_TEST(a_plain_folder_is_searched_by_build_id)
{
    strip_app(places_in_store[_i]);
    run_ok(ARGV("cp", KNOWN_PLACES("gcc_parts"), "store/another build"));
    struct marks marks = marks_of("./app");
    assert_marks_resolve(fixture_for(module_of("app"), IN_STORE), &marks);
}

START_TEST(a_missing_binary_is_found_in_a_debug_folder)
{
    strip_app("store/a debug file");
    struct marks marks = marks_of("./app");
    struct sprof_module module = module_of("app");
    ck_assert_int_eq(rename("app", "store/the binary"), 0);
    assert_marks_resolve(fixture_for(module, IN_STORE), &marks);
}

START_TEST(dwarf_outranks_an_earlier_symbol_table)
{
    strip_app("store/deep/whole");
    run_ok(ARGV("objcopy", "--strip-debug", KNOWN_PLACES("gcc"), "store/app.debug"));
    struct marks marks = marks_of("./app");
    assert_marks_resolve(fixture_for(module_of("app"), IN_STORE), &marks);
}

START_TEST(a_fifo_for_a_debug_file_is_passed_over)
{
    strip_app("store/deep/whole");
    ck_assert_int_eq(mkfifo(fifo_paths[_i], 0600), 0);
    struct marks marks = marks_of("./app");
    assert_marks_resolve(fixture_for(module_of("app"), IN_STORE), &marks);
}

static void assert_split_note(const char *program, const char *note)
{
    struct marks all = marks_of(program);
    struct marks marks = marks_in(&all, "split");
    struct fixture fixture = fixture_for(module_of(program), NULL);
    assert_marks_resolve(fixture, &marks);
    assert_contains(note_of(fixture), note);
}

START_TEST(a_fifo_for_a_dwo_file_is_passed_over)
{
    run_ok(ARGV("gcc", "-D_GNU_SOURCE", "-O2", _i ? "-gdwarf-4" : "-gdwarf-5", "-gsplit-dwarf",
                "-c", KNOWN_PLACES_SOURCE, "-o", "app.o"));
    shell("gcc app.o -o app; install -D app moved/app; rm app.dwo; mkfifo app.dwo");
    assert_split_note("./app", ".dwo");
    assert_split_note("moved/app", ".dwo");
    shell("touch app.dwp");
    assert_split_note("./app", ".dwp");
}

static const char *const linkers[] = {"-fuse-ld=bfd", "-fuse-ld=gold", "-fuse-ld=lld",
                                      "-fuse-ld=mold"};

/* As for a perf.data, the module has no program headers. */
START_TEST(a_debug_file_alone_tells_where_the_code_lay)
{
    run_ok(ARGV("gcc", "-D_GNU_SOURCE", "-O2", "-g", linkers[_i], "-Wl,--build-id",
                KNOWN_PLACES_SOURCE, "-o", "app"));
    struct marks all = marks_of("./app");
    struct sprof_module module = module_of("app");
    shell("mkdir store; objcopy --only-keep-debug app store/any; rm app");
    assert_marks_resolve(fixture_for(module, IN_STORE), &all);
}

START_TEST(a_fifo_for_a_dwz_file_is_passed_over)
{
    run_ok(ARGV("cp", KNOWN_PLACES("gcc"), "app"));
    run_ok(ARGV("cp", KNOWN_PLACES("gcc_parts"), "other"));
    shell("dwz -m common app other; mkdir store; mv common store/shared; mkfifo common");
    struct marks marks = marks_of("./app");
    struct fixture fixture = fixture_for(module_of("app"), NULL);
    ck_assert_str_eq(function_at(fixture, marks.at[0])->name, "exported");
    assert_contains(note_of(fixture), "dwz");
    assert_marks_resolve(fixture_for(module_of("app"), IN_STORE), &marks);
}

START_TEST(mini_debug_info_names_what_is_not_exported)
{
    strip_app("mini");
    shell("objcopy -S --keep-symbol=hidden mini; xz mini; head -c 200 mini.xz > cut.xz;"
          "objcopy --add-section .gnu_debugdata=cut.xz app damaged;"
          "objcopy --add-section .gnu_debugdata=mini.xz app");
    struct marks all = marks_of("./app");
    struct marks hidden = marks_in(&all, "hidden");
    struct fixture fixture = fixture_for(module_of("app"), NULL);
    ck_assert_str_eq(function_at(fixture, hidden.at[0])->name, "hidden");
    ck_assert_str_eq(function_at(fixture, marks_in(&all, "exported").at[0])->name, "exported");
    assert_contains(note_of(fixture), "no source lines");

    struct fixture damaged = fixture_for(module_of("damaged"), NULL);
    assert_marks_unnamed(damaged, &hidden);
    assert_contains(note_of(damaged), "corrupt");
}

/* Debian's server listens on every interface, so it gets a network that has only loopback. */
static struct child start_debuginfod(void)
{
    struct child server = start_program(
        ARGV("debuginfod", "-F", "-p", "8002", "-d", ":memory:", "-c", "1", "store"), NULL);
    setenv("DEBUGINFOD_URLS", "http://127.0.0.1:8002", 1);
    setenv("no_proxy", "*", 1);
    /* A miss is remembered, so each try has a cache of its own. */
    shell("for try in $(seq 500); do DEBUGINFOD_CACHE_PATH=$PWD/try$try "
          "debuginfod-find debuginfo store/whole && exit; sleep 0.02; done; false");
    return server;
}

START_TEST(debuginfod_gives_the_binary_and_its_debug_file)
{
    ck_assert_int_eq(unshare(CLONE_NEWUSER * (geteuid() != 0) | CLONE_NEWNET), 0);
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
    ck_assert_int_eq(ioctl(socket(AF_INET, SOCK_DGRAM, 0), SIOCSIFFLAGS, &loopback), 0);
    shell("mkdir store");
    run_ok(ARGV("cp", KNOWN_PLACES("gcc"), "store/whole"));
    run_ok(ARGV("objcopy", "--strip-all", KNOWN_PLACES("gcc"), "app"));
    run_ok(ARGV("objcopy", "--strip-all", KNOWN_PLACES("gcc_parts"), "unheard-of"));
    struct marks marks = marks_of("./app");
    struct marks hidden = marks_in(&marks, "hidden");
    struct sprof_module module = module_of("app");

    struct child server = start_debuginfod();
    assert_marks_resolve(fixture_for(module, NULL), &marks);
    struct sprof_module elsewhere = module;
    elsewhere.path = "/no such/app";
    assert_marks_resolve(fixture_for(elsewhere, NULL), &marks);
    struct fixture unknown = fixture_for(module_of("unheard-of"), NULL);
    place_at(unknown, hidden.at[0].offset, true);
    assert_contains(note_of(unknown), "debuginfod does not have it");

    unsetenv("DEBUGINFOD_URLS");
    assert_marks_unnamed(fixture_for(module, NULL), &hidden);
    kill(server.pid, SIGKILL);
    finish_program(&server);
}

static bool can_run_debuginfod(void)
{
    /* NOLINTNEXTLINE(cert-env33-c): the harness's runners work only inside a test */
    return system("command -v debuginfod >/dev/null && unshare -rn true 2>/dev/null") == 0;
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_debug_file_alone_tells_where_the_code_lay, 0,
                        SPROF_COUNT_OF(linkers));
    tcase_add_loop_test(tests, a_plain_folder_is_searched_by_build_id, 0,
                        SPROF_COUNT_OF(places_in_store));
    tcase_add_test(tests, a_missing_binary_is_found_in_a_debug_folder);
    tcase_add_test(tests, dwarf_outranks_an_earlier_symbol_table);
    tcase_add_loop_test(tests, a_fifo_for_a_debug_file_is_passed_over, 0,
                        SPROF_COUNT_OF(fifo_paths));
    tcase_add_loop_test(tests, a_fifo_for_a_dwo_file_is_passed_over, 0, 2);
    tcase_add_test(tests, a_fifo_for_a_dwz_file_is_passed_over);
    tcase_add_test(tests, mini_debug_info_names_what_is_not_exported);
    if (can_run_debuginfod())
        tcase_add_test(tests, debuginfod_gives_the_binary_and_its_debug_file);
    else
        skip_part("no debuginfod, or no private network to run it in");
}
