#include "harness/suite.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    EXIT_SKIPPED = 77,
    TIMEOUT_S = 120,
    OPEN_FOLDERS = 16
};

static char suite_folder[] = "/tmp/sprof-test-XXXXXX";

/* scripts/test looks for these lines in ctest's log. */
void skip_part(const char *reason)
{
    printf("skipped: %s: %s\n", program_invocation_short_name, reason);
    fflush(stdout);
}

void skip_suite(const char *reason)
{
    skip_part(reason);
    _exit(EXIT_SKIPPED);
}

static void enter_fresh_folder(void)
{
    char path[PATH_MAX];
    snprintf(path, sizeof(path), "%s/XXXXXX", suite_folder);
    ck_assert_ptr_nonnull(mkdtemp(path));
    ck_assert_int_eq(chdir(path), 0);
    char cache[PATH_MAX + sizeof("/.cache")];
    snprintf(cache, sizeof(cache), "%s/.cache", path);
    setenv("XDG_CACHE_HOME", cache, 1);
    unsetenv("DEBUGINFOD_URLS");
    unsetenv("SPROF_CACHE_SIZE");
    unsetenv("SUDO_UID");
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    remove(path);
    return 0;
}

int main(void)
{
    TCase *tests = tcase_create("tests");
    tcase_set_timeout(tests, TIMEOUT_S);
    tcase_add_checked_fixture(tests, enter_fresh_folder, NULL);
    add_tests(tests);

    /* Searchable by all, for tests that drop privileges. */
    if (!mkdtemp(suite_folder) || chmod(suite_folder, 0711) != 0) {
        perror(suite_folder);
        return EXIT_FAILURE;
    }
    Suite *suite = suite_create(program_invocation_short_name);
    suite_add_tcase(suite, tests);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    nftw(suite_folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
