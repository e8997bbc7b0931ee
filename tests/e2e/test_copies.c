/* A recording counts once, however many copies of it are named. */
#include <stdlib.h>

#include "e2e/built.h"

#define SAMPLES(...)                                                                               \
    number_at(run_json(SPROF("report", "--format", "json", __VA_ARGS__)), "events/0/samples")

static void record(const char *path, int recorder)
{
    if (recorder == 0)
        run_ok(SPROF("record", "-e", "cpu-clock", "-o", path, "./app", "50"));
    else if (recorder == 1)
        run_ok(ARGV("perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-o", path, "./app", "50"));
    else /* without times, only a single buffer keeps mappings ahead of their samples */
        run_ok(ARGV("perf", "record", "-q", "-N", "--per-thread", "-e", "cpu-clock/time=0/u", "-o",
                    path, "./app", "50"));
}

START_TEST(copies_and_packs_count_once_and_other_runs_add_up)
{
    build_spinner("app", "hot", "-pie");
    record("one", _i);
    record("two", _i);
    double one = SAMPLES("one");
    ck_assert_double_gt(one, 0);
    run_ok(ARGV("cp", "one", "copy"));
    run_ok(SPROF("pack", "one", "-o", "pack"));
    ck_assert_double_eq(SAMPLES("one", "copy", "two", "pack"), one + SAMPLES("two"));

    /* The pack is the one to keep, since it needs no binary. */
    run_ok(ARGV("rm", "-rf", "app", getenv("XDG_CACHE_HOME")));
    json_t *report = run_json(SPROF("report", "--format", "json", "one", "pack"));
    ck_assert_double_gt(total_percent(report, "hot"), 0);
    assert_contains(report_notes(report), "one was left out, since its samples are in pack");

    struct outcome piped =
        run_program(ARGV("sh", "-c", "cat one | \"$0\" report copy -", SPROF_PROGRAM));
    ck_assert_int_eq(piped.status, 1);
    assert_contains(piped.err, "are the same recording");
    run_ok(ARGV("sh", "-c", "cat one | \"$0\" report two -", SPROF_PROGRAM));
}

/* Runs differ by few page faults, so at this period they get the same number of samples. */
START_TEST(runs_without_times_differ_although_they_weigh_alike)
{
    build_spinner("app", "hot", "-pie");
    for (int i = 0; i < 2; i++)
        run_ok(ARGV("perf", "record", "-q", "-N", "--per-thread", "-e", "page-faults/time=0/u",
                    "-c", "25", "-o", i ? "two" : "one", "./app", "1"));
    json_t *both =
        run_json(ARGV("sh", "-c", "cat one | \"$0\" report --format json two -", SPROF_PROGRAM));
    ck_assert_double_eq(number_at(both, "events/0/samples"), SAMPLES("one") + SAMPLES("two"));
}

static const char move_down[] =
    "set -- $(taskset -pc $$ | sed 's/.*: //; s/[-,]/ /g'); first=$1; shift $(($# - 1)); "
    "taskset -c $1 ./app 5; taskset -c $first ./app 80";

START_TEST(a_copy_that_was_cut_short_gives_way_to_the_whole)
{
    build_spinner("app", "hot", "-pie");
    /* The second run starts on the last CPU and ends on the first, whose samples perf writes first.
     */
    if (_i == 0)
        record("whole", 1);
    else
        run_ok(ARGV("perf", "record", "-q", "-N", "-e", "cpu-clock:u", "-o", "whole", "sh", "-c",
                    move_down));
    size_t size;
    const char *bytes = file_contents("whole", &size);
    uint64_t data[2]; /* the offset and size of the records, from the file's header */
    memcpy(data, bytes + 40, sizeof(data));
    put_file("cut", bytes, data[0] + data[1] * 3 / 4);
    ck_assert_double_gt(SAMPLES("cut"), 0);
    ck_assert_double_eq(SAMPLES("cut", "whole"), SAMPLES("whole"));
}

START_TEST(an_old_recording_and_its_pack_count_once)
{
    const char *old = SPROF_SOURCE_DIR "/tests/store/fixtures/v1-packed.data";
    run_ok(SPROF("pack", old, "-o", "pack"));
    ck_assert_double_eq(SAMPLES(old, "pack"), SAMPLES(old));
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, runs_without_times_differ_although_they_weigh_alike);
    tcase_add_loop_test(tests, copies_and_packs_count_once_and_other_runs_add_up, 0, 3);
    tcase_add_loop_test(tests, a_copy_that_was_cut_short_gives_way_to_the_whole, 0, 2);
    tcase_add_test(tests, an_old_recording_and_its_pack_count_once);
}
