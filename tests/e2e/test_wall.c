/* record --wall, as root and as an ordinary user. */
#include <glob.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "e2e/recorded.h"
#include "e2e/recorded_loads.h"
#include "harness/suite.h"

START_TEST(a_command_that_mostly_waits_is_offered_it)
{
    assert_contains(run_ok(SPROF("record", "sleep", "0.3")).err, "record with --wall");
    ck_assert_ptr_null(strstr(run_ok(SPROF("record", "--wall", "sleep", "0.3")).err, "--wall"));
}

START_TEST(writing_through_to_a_file_waits_for_the_disk)
{
    run_ok(SPROF("record", "--wall", "dd", "if=/dev/zero", "of=file", "bs=4k", "count=300",
                 "oflag=dsync"));
    json_t *report = run_json(SPROF("report", "--by", "state", "--format", "json"));
    struct statfs system;
    ck_assert_int_eq(statfs(".", &system), 0);
    if (system.f_type != TMPFS_MAGIC)
        ck_assert_ptr_nonnull(row_with(report, "state", "disk"));
    ck_assert_ptr_null(row_with(report, "state", "network"));
}

START_TEST(a_pack_names_the_lock_without_the_binary)
{
    run_ok(ARGV("cp", WORKLOAD("waits"), "waits"));
    run_ok(SPROF("record", "--wall", "--no-cache", "./waits", "mixed", "60"));
    run_ok(SPROF("pack", "-o", "packed"));
    ck_assert_int_eq(unlink("waits"), 0);
    json_t *report = run_json(SPROF("report", "packed", "--by", "wait", "--format", "json"));
    ck_assert_ptr_nonnull(row_with(report, "lock", "ledger_lock"));
}

/* The idler's one sleep spans all the files, and is unwound only for the first. */
START_TEST(each_rotated_file_has_the_stacks_of_old_waits)
{
    run_ok(SPROF("record", "--wall", "--rotate", "300ms", "-o", "part", (WORKLOAD("waits")),
                 "mixed", "800"));
    glob_t files;
    ck_assert_int_eq(glob("part.*Z", 0, NULL, &files), 0);
    ck_assert_uint_ge(files.gl_pathc, 3);
    const char *second = files.gl_pathv[1];
    assert_contains(
        run_ok(SPROF("export", second, "--idle", "--state", "other", "--format", "folded")).out,
        ";start_thread;idle;");
    json_t *report = run_json(SPROF("report", second, "--by", "state", "--format", "json"));
    ck_assert_double_ge(number_at(report, "summary/idle_threads"), 1);
    globfree(&files);
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, start_counting_stolen_time, NULL);
    add_wait_tests(tests);
    tcase_add_test(tests, a_command_that_mostly_waits_is_offered_it);
    tcase_add_test(tests, writing_through_to_a_file_waits_for_the_disk);
    tcase_add_test(tests, a_pack_names_the_lock_without_the_binary);
    tcase_add_test(tests, each_rotated_file_has_the_stacks_of_old_waits);
}
