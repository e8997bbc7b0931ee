/* A binary is named as it ran, whatever becomes of its file. */
#include <glob.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "e2e/built.h"
#include "support/vec.h"

#define WITH_ID "-Wl,--build-id"

enum {
    NOBODY = 65534
};

static const char *const with_and_without_id[] = {WITH_ID, "-Wl,--build-id=none"};

static void assert_named_as_it_ran(void)
{
    json_t *report = report_by("function", "sprof.data");
    ck_assert_double_gt(total_percent(report, "hot"), 50);
    ck_assert_double_gt(total_percent(report, "step"), 0);
    ck_assert_ptr_null(row_with(report, "function", "impostor"));
}

static void assert_unnamed(const json_t *report, const char *why)
{
    ck_assert_ptr_null(row_with(report, "function", "hot"));
    ck_assert_ptr_null(row_with(report, "function", "impostor"));
    assert_contains(report_notes(report), why);
}

static void build_both(const char *flag)
{
    build_spinner("app", "hot", flag);
    build_spinner("new", "impostor", flag);
}

static glob_t cached_files(void)
{
    char *pattern;
    ck_assert_int_gt(asprintf(&pattern, "%s/sprof/files/*", getenv("XDG_CACHE_HOME")), 0);
    glob_t found = {0};
    glob(keep(pattern), 0, NULL, &found);
    keep((void *)found.gl_pathv);
    return found;
}

/* The status of the cache's copy of a file. Its inode is 0 when there is none. */
static struct stat copy_of(const char *path)
{
    glob_t all = cached_files();
    struct stat status = {0};
    for (size_t i = 0; i < all.gl_pathc; i++) {
        if (run_program(ARGV("cmp", "-s", path, all.gl_pathv[i])).status == 0)
            ck_assert_int_eq(stat(all.gl_pathv[i], &status), 0);
    }
    return status;
}

static void record_for_a_while(const char *program, pid_t pid, void (*prepare)(void))
{
    char id[16];
    (void)snprintf(id, sizeof(id), "%d", pid);
    struct child sprof = start_program(
        ARGV(program, "record", "-e", "cpu-clock:u", "-F", "4000", "-p", id, "--duration", "250ms"),
        prepare);
    struct outcome outcome = finish_program(&sprof);
    ck_assert_msg(outcome.status == 0, "%s", outcome.err);
}

static void stop(struct child *child)
{
    kill(child->pid, SIGKILL);
    finish_program(child);
}

START_TEST(a_binary_overwritten_afterwards_is_named)
{
    build_both(with_and_without_id[_i]);
    run_ok(SPROF("record", "--", "./app", "60"));
    run_ok(ARGV("cp", "new", "app"));
    assert_named_as_it_ran();
}

START_TEST(a_binary_replaced_during_the_recording_is_named)
{
    build_both(with_and_without_id[_i]);
    struct child sprof = start_program(SPROF("record", "--", "./app", "400"), NULL);
    await_output(&sprof, "ready");
    ck_assert_int_eq(rename("new", "app"), 0);
    ck_assert_int_eq(finish_program(&sprof).status, 0);
    assert_named_as_it_ran();
}

START_TEST(a_binary_replaced_before_the_attach_is_named)
{
    build_both(with_and_without_id[_i]);
    struct child app = start_program(ARGV("./app", "20000"), NULL);
    await_output(&app, "ready");
    ck_assert_int_eq(rename("new", "app"), 0);
    record_for_a_while(SPROF_PROGRAM, app.pid, NULL);
    stop(&app);
    assert_named_as_it_ran();
}

START_TEST(without_the_cache_a_replaced_binary_is_unknown)
{
    build_both(with_and_without_id[_i]);
    run_ok(SPROF("record", "--no-cache", "--", "./app", "60"));
    ck_assert_str_eq(run_ok(ARGV("find", ".", "-path", "*/sprof/*")).out, "");
    run_ok(ARGV("touch", "app"));
    assert_named_as_it_ran();
    ck_assert_int_eq(rename("new", "app"), 0);
    assert_unnamed(report_by("function", "sprof.data"), "does not match");
}

START_TEST(a_copy_is_private_made_once_and_checked)
{
    build_both(with_and_without_id[_i]);
    run_ok(SPROF("record", "--", "./app", "40"));
    struct stat first = copy_of("app");
    ck_assert_uint_eq(first.st_nlink, 1);
    ck_assert_uint_eq(first.st_mode & 0777, 0600);
    run_ok(SPROF("record", "--", "./app", "40"));
    ck_assert_uint_eq(copy_of("app").st_ino, first.st_ino);

    glob_t all = cached_files();
    for (size_t i = 0; i < all.gl_pathc; i++)
        run_ok(ARGV("cp", "new", all.gl_pathv[i]));
    ck_assert_int_eq(unlink("app"), 0);
    assert_unnamed(report_by("function", "sprof.data"), "cannot be read");
}

START_TEST(the_least_recently_used_copy_goes_first)
{
    static const char *const names[] = {"./a", "./b", "./c"};
    for (size_t i = 0; i < SPROF_COUNT_OF(names); i++) {
        build_spinner(names[i], "hot", "-static");
        run_ok(ARGV("truncate", "-s", "2M", names[i]));
    }
    setenv("SPROF_CACHE_SIZE", "5M", 1);
    for (const char *next = "0102"; *next; next++)
        run_ok(SPROF("record", "--", names[*next - '0'], "30"));
    ck_assert_uint_ne(copy_of("a").st_ino, 0);
    ck_assert_uint_eq(copy_of("b").st_ino, 0);
    ck_assert_uint_ne(copy_of("c").st_ino, 0);

    setenv("SPROF_CACHE_SIZE", "1M", 1);
    assert_contains(run_ok(SPROF("record", "--", "./b", "30")).err, "too large for the cache");
    setenv("SPROF_CACHE_SIZE", "plenty", 1);
    assert_contains(run_ok(SPROF("record", "--", "./b", "30")).err, "is not a size");
}

static void become_plain_user(void)
{
    if (geteuid() == 0 && (setgroups(0, NULL) != 0 || setgid(NOBODY) != 0 || setuid(NOBODY) != 0))
        _exit(EXIT_FAILURE);
}

/* Only root can open a library that has been deleted. */
static void record_deleted_library(void (*prepare)(void))
{
    run_ok(ARGV("cp", "kept/lib", "lib"));
    struct child app = start_program(ARGV("./app", "20000"), prepare);
    await_output(&app, "ready");
    ck_assert_int_eq(unlink("lib"), 0);
    record_for_a_while("./sprof", app.pid, prepare);
    stop(&app);
}

static void build_library(void)
{
    build_spinner("lib", "hot", "-shared");
    run_ok(ARGV("gcc", "./lib", "-o", "app"));
    run_ok(ARGV("install", "-D", "lib", "kept/lib"));
    run_ok(ARGV("cp", SPROF_PROGRAM, "sprof"));
    ck_assert_int_eq(chmod(".", 0777), 0);
}

START_TEST(root_names_a_deleted_library)
{
    build_library();
    record_deleted_library(NULL);
    assert_named_as_it_ran();
}

START_TEST(a_plain_user_names_a_deleted_library_by_its_debug_file)
{
    build_library();
    run_ok(ARGV("mkdir", "debug"));
    run_ok(ARGV("objcopy", "--only-keep-debug", "lib", "debug/any name"));
    record_deleted_library(become_plain_user);
    assert_unnamed(report_by("function", "sprof.data"), "--debug-dir");
    run_ok(SPROF("pack", "--debug-dir", "debug", "-o", "sprof.data"));
    assert_named_as_it_ran();
}

/* The binary and its debug files are on a mount that only the target has, and that ends with it. */
START_TEST(files_in_another_mount_namespace_are_kept)
{
    build_both(with_and_without_id[_i]);
    run_ok(ARGV("dwz", "-m", "common", "-M", "common", "app", "new"));
    run_ok(ARGV("objcopy", "--only-keep-debug", "app", "app.dbg"));
    run_ok(ARGV("objcopy", "--strip-all", "--add-gnu-debuglink=app.dbg", "app"));
    run_ok(ARGV("install", "-D", "new", "inside/app"));
    run_ok(SPROF("record", "--", "unshare", "-m", "sh", "-c",
                 "mount -t tmpfs none inside && mv app app.dbg common inside && inside/app 400"));
    assert_named_as_it_ran();
}

/* The harness's runners work only inside a test. */
static bool succeeds(const char *command)
{
    return system(command) == 0; /* NOLINT(cert-env33-c) */
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_binary_overwritten_afterwards_is_named, 0, 2);
    tcase_add_loop_test(tests, a_binary_replaced_during_the_recording_is_named, 0, 2);
    tcase_add_loop_test(tests, a_binary_replaced_before_the_attach_is_named, 0, 2);
    tcase_add_loop_test(tests, without_the_cache_a_replaced_binary_is_unknown, 0, 2);
    tcase_add_loop_test(tests, a_copy_is_private_made_once_and_checked, 0, 2);
    tcase_add_test(tests, the_least_recently_used_copy_goes_first);
    if (succeeds("test $(cat /proc/sys/kernel/perf_event_paranoid) -le 2 && "
                 "! grep -qs '[1-3]' /proc/sys/kernel/yama/ptrace_scope"))
        tcase_add_test(tests, a_plain_user_names_a_deleted_library_by_its_debug_file);
    else
        skip_part("a plain user may not sample or read another process here");
    if (succeeds("unshare -m true 2>/dev/null")) {
        tcase_add_test(tests, root_names_a_deleted_library);
        tcase_add_loop_test(tests, files_in_another_mount_namespace_are_kept, 0, 2);
    } else {
        skip_part("deleted libraries and mount namespaces need root");
    }
}
