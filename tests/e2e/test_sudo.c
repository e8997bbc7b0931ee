/* What root writes under sudo serves the user who ran it, and gives that user nothing else. */
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "e2e/built.h"
#include "e2e/recorded_targets.h"
#include "harness/lines.h"
#include "support/cache.h"

#define RECORD "\"$SPROF\" record -q -e cpu-clock "

enum {
    NOBODY = 65534
};

static char *home;

static const char *shell(const char *script)
{
    return run_ok(ARGV("sh", "-ec", script)).out;
}

static const char *shell_as_user(const char *script)
{
    struct child child = start_program(ARGV("sh", "-ec", script), become_nobody);
    struct outcome outcome = finish_program(&child);
    ck_assert_msg(outcome.status == 0, "%s: %s", script, outcome.err);
    return outcome.out;
}

/* Leaves the test in the user's home, beside a folder of root's. */
static void set_up(void)
{
    setenv("SPROF", SPROF_PROGRAM, 1);
    shell("chmod 755 .; mkdir -m 700 home roots; chown 65534:65534 home");
    ck_assert_int_eq(chdir("home"), 0);
    home = getcwd(NULL, 0);
    setenv("HOME", home, 1);
    unsetenv("XDG_CACHE_HOME");
    setenv("SUDO_UID", "65534", 1);
    setenv("SUDO_GID", "65534", 1);
}

START_TEST(every_file_is_the_users_and_private)
{
    char base[PATH_MAX];
    snprintf(base, sizeof(base), "%s/new", home);
    if (_i)
        setenv("XDG_CACHE_HOME", base, 1);
    build_spinner("../app", "hot", "-O2");
    shell("chmod 755 ../app;" RECORD "../app 30;" RECORD "../app 60;" RECORD
          "--rotate 20ms --keep 2 -o turn ../app 100;"
          "\"$SPROF\" export --format folded -o folded; \"$SPROF\" pack -o packed; rm ../app");
    ck_assert_str_eq(shell("ls turn.* | wc -l; ls sprof.data.old"), "2\nsprof.data.old\n");
    ck_assert_str_eq(shell("find . -printf '%y %m %U:%G\\n' | sort -u"),
                     "d 700 65534:65534\nf 600 65534:65534\n");
    ck_assert_str_eq(shell("find . -name 'kallsyms*'"), "");
    assert_contains(shell_as_user("\"$SPROF\" export --format folded"), "main;hot");
    assert_contains(shell("\"$SPROF\" export --format folded"), "main;hot");
}

START_TEST(a_binary_that_the_user_may_not_read_stays_out_of_their_cache)
{
    build_spinner("../app", "hot", "-O2");
    shell("chmod 711 ../app;" RECORD "../app 60; rm ../app");
    assert_lacks(shell_as_user("\"$SPROF\" export --format folded"), "hot");
}

static const char *const foreign_links[][2] = {
    {"ln -s ../roots/recording out", "out"}, {"ln -s ../roots/absent out", "out"},
    {"ln -s /dev/null out", "out"},          {"ln -s ../roots folder", "folder/recording"},
    {"ln -s ../roots folder", "../via/new"},
};

START_TEST(the_users_links_do_not_lead_root_to_write)
{
    shell(RECORD "-o ../roots/recording true; ln -s home/folder ../via");
    const char *before = shell("ls -Ail ../roots");
    shell_as_user(foreign_links[_i][0]);
    const char *out = foreign_links[_i][1];
    const char *const *commands[] = {
        SPROF("record", "-o", out, "touch", "ran"), SPROF("pack", "../roots/recording", "-o", out),
        SPROF("export", "--format", "folded", "../roots/recording", "-o", out),
        strchr(out, '/') ? SPROF("record", "--rotate", "1s", "-o", out, "touch", "ran") : NULL};
    for (size_t i = 0; i < sizeof(commands) / sizeof(*commands) && commands[i]; i++) {
        struct outcome outcome = run_program(commands[i]);
        ck_assert_int_eq(outcome.status, 1);
        assert_contains(outcome.err, "another user's symbolic link");
    }
    ck_assert_int_ne(access("ran", F_OK), 0);
    ck_assert_str_eq(shell("ls -Ail ../roots"), before);
}

START_TEST(a_link_to_the_users_own_folder_is_followed)
{
    shell_as_user("mkdir disk; ln -s disk near; ln -s disk .cache");
    build_spinner("../app", "hot", "-O2");
    shell("chmod 755 ../app;" RECORD "-o near/out ../app 60; rm ../app");
    assert_contains(shell_as_user("\"$SPROF\" export --format folded disk/out"), "main;hot");
}

START_TEST(a_recording_of_roots_is_not_given_away_when_it_is_displaced)
{
    shell("SUDO_UID= " RECORD "true;" RECORD "true");
    ck_assert_str_eq(shell("stat -c %u sprof.data sprof.data.old"), "65534\n0\n");
}

static const char *const foreign_caches[] = {
    "ln -s ../roots .cache",
    "mkdir .cache; ln -s ../../roots .cache/sprof",
    "mkdir .cache; mkdir -m 700 .cache/sprof; ln -s ../../../roots .cache/sprof/files",
};

START_TEST(the_users_links_do_not_lead_the_cache_into_roots_folder)
{
    build_spinner("../app", "hot", "-O2");
    shell_as_user(foreign_caches[_i]);
    shell("chmod 755 ../app;" RECORD "../app 30");
    ck_assert_str_eq(shell("find ../roots -printf '%p %U\\n'"), "../roots 0\n");
}

START_TEST(a_folder_of_roots_under_the_caches_name_is_not_given_away)
{
    build_spinner("../app", "hot", "-O2");
    shell("mkdir -m 700 private; touch private/secret");
    shell_as_user("mv private .cache");
    shell("chmod 755 ../app;" RECORD "../app 30");
    ck_assert_str_eq(shell("find .cache -printf '%p %U\\n'"), ".cache 0\n.cache/secret 0\n");
}

/* In place of libc's, for this program alone. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name, readability-non-const-*) */
int getpwuid_r(uid_t uid, struct passwd *entry, char *texts, size_t size, struct passwd **found)
{
    (void)texts, (void)size;
    *entry = (struct passwd){.pw_dir = home};
    *found = uid == NOBODY ? entry : NULL;
    return 0;
}

START_TEST(the_users_home_is_found_when_sudo_has_set_roots)
{
    setenv("HOME", "../roots", 1);
    struct sprof_user user;
    ck_assert(sprof_sudo_user(&user));
    ck_assert_int_ge(sprof_cache_open_files(&user), 0);
    ck_assert_str_eq(shell("stat -c %u .cache/sprof/files; ls -A ../roots"), "65534\n");

    static const char *const not_users[] = {"0", "", "-1", "12x", "4294967295", "4295032830"};
    for (size_t i = 0; i < sizeof(not_users) / sizeof(*not_users); i++) {
        setenv("SUDO_UID", not_users[i], 1);
        ck_assert(!sprof_sudo_user(&user));
    }
}

void add_tests(TCase *tests)
{
    if (geteuid() != 0)
        skip_suite("acting for another user needs root");
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_loop_test(tests, every_file_is_the_users_and_private, 0, 2);
    tcase_add_test(tests, a_binary_that_the_user_may_not_read_stays_out_of_their_cache);
    tcase_add_loop_test(tests, the_users_links_do_not_lead_root_to_write, 0, 5);
    tcase_add_test(tests, a_link_to_the_users_own_folder_is_followed);
    tcase_add_test(tests, a_recording_of_roots_is_not_given_away_when_it_is_displaced);
    tcase_add_loop_test(tests, the_users_links_do_not_lead_the_cache_into_roots_folder, 0, 3);
    tcase_add_test(tests, a_folder_of_roots_under_the_caches_name_is_not_given_away);
    tcase_add_test(tests, the_users_home_is_found_when_sudo_has_set_roots);
}
