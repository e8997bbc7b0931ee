/* Recordings that are left on: rotation, retention, pushing, and an untimely end. */
#include <glob.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "e2e/pyroscope_mock.h"
#include "e2e/recorded_targets.h"
#include "harness/files.h"
#include "harness/suite.h"
#include "sprof/writer.h"
#include "support/clock.h"

/* With small samples a buffer holds all of a test's, however long the recorder waits for a CPU. */
#define CLOCK_RECORD(...) SPROF("record", "-e", "cpu-clock", "--stack-size", "2K", __VA_ARGS__)
#define REPORT_OF(files)                                                                           \
    run_json(ARGV("sh", "-c", "\"$0\" report --format json $1", SPROF_PROGRAM, files))

static const glob_t *files_named(const char *pattern)
{
    glob_t *files = keep(calloc(1, sizeof(*files)));
    glob(pattern, 0, NULL, files);
    return files;
}

static size_t size_of(const char *path)
{
    struct stat status;
    ck_assert_msg(lstat(path, &status) == 0, "%s is gone", path);
    return (size_t)status.st_size;
}

static bool has_note(const struct recorded *recorded, const char *part)
{
    for (uint32_t i = 0; i < recorded->run.note_count; i++)
        if (strstr(recorded->run.notes[i], part))
            return true;
    return false;
}

START_TEST(every_sample_is_in_exactly_one_file)
{
    run_ok(SPROF("record", "-e", "page-faults", "-c", "100", "--depth", "2", "--rotate", "10ms",
                 "-o", "caf\xc3\xa9 [1]", "--label", "zone=a=b", TASKS, "faults", "60000"));
    const glob_t *files = files_named("*");
    ck_assert_uint_ge(files->gl_pathc, 2);
    double samples = 0;
    double counted = 0;
    double end_ms = 0;
    for (size_t i = 0; i < files->gl_pathc; i++) {
        const struct recorded *recorded = read_recorded(files->gl_pathv[i]);
        ck_assert(!has_note(recorded, "incomplete"));
        ck_assert_str_eq(sprof_run_property(&recorded->run, "label.zone"), "a=b");
        if (i > 0)
            ck_assert_double_eq(tally_ms(recorded, SPROF_RUN_START_NS), end_ms);
        end_ms = tally_ms(recorded, SPROF_RUN_END_NS);
        samples += (double)(recorded->samples.count + recorded->run.tallies[SPROF_RUN_LOST].value);
        counted += (double)recorded->run.events[0].tallies[SPROF_EVENT_COUNTED].value;
    }
    ck_assert_double_ge(counted, 60000);
    /* The counter of each CPU ends part of the way through a period. */
    ck_assert_double_le(samples, counted / 100);
    ck_assert_double_ge(samples, counted / 100 - (double)sysconf(_SC_NPROCESSORS_ONLN));
}
END_TEST

START_TEST(each_file_stands_alone_and_together_they_add_up)
{
    run_ok(CLOCK_RECORD("--rotate", "100ms", TASKS, "spin", "900"));
    const glob_t *files = files_named("sprof.data.*");
    ck_assert_uint_ge(files->gl_pathc, 3);
    for (size_t i = 0; i < files->gl_pathc; i++) {
        if (read_recorded(files->gl_pathv[i])->samples.count < 20)
            continue;
        json_t *alone = REPORT_OF(files->gl_pathv[i]);
        ck_assert_double_ge(number_at(alone, "summary/symbols_resolved"), 0.9);
        ck_assert_double_ge(number_at(alone, "summary/stacks_complete"), 0.9);
        ck_assert_double_le(number_at(alone, "summary/cpu_time_s"),
                            number_at(alone, "summary/duration_s") + 0.1);
    }
    json_t *all = REPORT_OF("sprof.data.*");
    assert_about_ms(number_at(all, "summary/cpu_time_s") * 1000, 900);
    assert_about_ms(number_at(all, "events/0/count") / SPROF_NS_PER_MS, 900);
}
END_TEST

/* One sample of weight 1 + `minute` in the middle of that minute. Hosts differ in their uptimes. */
static void write_minute(uint64_t host, uint64_t minute)
{
    const uint64_t minute_ns = 60 * SPROF_NS_PER_S;
    uint64_t start_ns = (1000 * host + minute) * minute_ns;
    char path[32];
    snprintf(path, sizeof(path), "host%d.%d", (int)host, (int)minute);
    struct sprof_run run = {0};
    sprof_tally_set(&run.tallies[SPROF_RUN_START_NS], start_ns);
    sprof_tally_set(&run.tallies[SPROF_RUN_END_NS], start_ns + minute_ns);
    sprof_tally_set(&run.tallies[SPROF_RUN_WALL_START_NS], (30000000 + minute) * minute_ns);
    sprof_run_add_event(&run, &(struct sprof_event){.name = "cpu-clock"});
    sprof_run_set_property(&run, SPROF_PROPERTY_HOST, host == 1 ? "one" : "two");
    struct sprof_catalog *catalog = sprof_catalog_new();
    uint32_t module =
        sprof_catalog_add_module(catalog, &(struct sprof_module){.path = "[unknown]"});
    uint32_t location = sprof_catalog_add_location(catalog, (struct sprof_location){1, module, 0});
    struct sprof_sample sample = {
        start_ns + minute_ns / 2, 1 + minute,
        .thread = sprof_catalog_add_thread(catalog, &(struct sprof_thread){1, 1, "", ""}),
        .stack = sprof_catalog_add_stack(catalog, (struct sprof_stack){0, location})};
    struct sprof_error error;
    struct sprof_writer *writer = sprof_writer_create(path, catalog, &run, &error);
    ck_assert(sprof_writer_sink(writer).take(writer, &sample, &error) &&
              sprof_writer_finish(writer, &error));
    sprof_writer_close(writer);
    sprof_catalog_free(catalog);
    sprof_run_clear(&run);
}

START_TEST(hundreds_of_files_from_two_hosts_merge_and_are_cut_by_time)
{
    for (uint64_t i = 0; i < 400; i++)
        write_minute(1 + i % 2, i / 2);
    ck_assert_double_eq(number_at(REPORT_OF("host*"), "events/0/samples"), 400);
    ck_assert_double_eq(number_at(REPORT_OF("--time 600,720 host*"), "events/0/count"),
                        2 * (11 + 12));
    json_t *by_date = REPORT_OF("--time 2027-01-15T08:10:00Z,2027-01-15T08:12:00Z host*");
    ck_assert_double_eq(number_at(by_date, "events/0/count"), 2 * (11 + 12));
}
END_TEST

START_TEST(an_empty_file_and_a_repeated_one_are_left_out)
{
    write_minute(1, 0);
    put_text_file("host0", "");
    json_t *report = REPORT_OF("--time 0,60 host0 host1.0 ./host1.0");
    ck_assert_double_eq(number_at(report, "events/0/samples"), 1);
    const char *text = keep(json_dumps(report, 0));
    assert_contains(text, "host0 is empty, and was left out");
    assert_contains(text, "./host1.0 was left out, since its samples are in host1.0");
    struct outcome only_empty = run_program(SPROF("report", "host0", "host0"));
    assert_contains(only_empty.err, "host0 is empty");
    ck_assert_int_eq(only_empty.status, 1);
}
END_TEST

START_TEST(keep_deletes_only_recordings_of_this_output)
{
    static const char *const recordings[] = {"out", "out.old", "out.20010101T000000.000Z.saved",
                                             "outer.20010101T000000.000Z",
                                             "out.20010101T000000.00xZ"};
    ck_assert_int_eq(mkdir("d", 0700), 0);
    ck_assert_int_eq(chdir("d"), 0);
    for (size_t i = 0; i < SPROF_COUNT_OF(recordings); i++)
        put_text_file(recordings[i], "SPROFREC\1");
    put_text_file("out.20010101T000000.000Z", "SPROFREC\1");
    put_text_file("out.20010101T000001.000Z", "somebody's notes");
    ck_assert_int_eq(symlink("out.old", "out.20010101T000002.000Z"), 0);
    ck_assert_int_eq(mkfifo("out.20010101T000003.000Z", 0600), 0);
    put_text_file("out.20010101T000004.000Z", "SPROFREC\1");
    bool gave_away = chown("out.20010101T000004.000Z", geteuid() + 1, (gid_t)-1) == 0;
    ck_assert_int_eq(chdir(".."), 0);

    const char *script = "\"$0\" spin 150; " AWAIT_FILES("d/out.20[2-9]*", 2);
    run_ok(
        CLOCK_RECORD("-o", "d/out", "--rotate", "20ms", "--keep", "2", "sh", "-c", script, TASKS));
    ck_assert_int_eq(chdir("d"), 0);
    ck_assert_uint_eq(files_named("out.20[2-9]*")->gl_pathc, 2);
    ck_assert_uint_eq(files_named("out.20010101T000000.000Z")->gl_pathc, 0);
    ck_assert_uint_eq(files_named("out.20010101T00000[1-4].000Z")->gl_pathc, 3 + gave_away);
    for (size_t i = 0; i < SPROF_COUNT_OF(recordings); i++)
        ck_assert_uint_eq(size_of(recordings[i]), 9);
}
END_TEST

START_TEST(keep_size_deletes_the_oldest_but_never_the_newest)
{
    static char big[100 << 10] = "SPROFREC\1";
    put_file("out.20010101T000000.000Z", big, sizeof(big));
    put_file("out.20010101T000001.000Z", big, sizeof(big));
    run_ok(CLOCK_RECORD("-o", "out", "--rotate", "1h", "--keep-size", "150K", "true"));
    const glob_t *files = files_named("out*");
    ck_assert_uint_eq(files->gl_pathc, 2);
    ck_assert_str_eq(files->gl_pathv[0], "out.20010101T000001.000Z");

    run_ok(CLOCK_RECORD("-o", "out", "--rotate", "1h", "--keep-size", "1", "true"));
    const glob_t *left = files_named("out*");
    ck_assert_uint_eq(left->gl_pathc, 1);
    ck_assert_str_gt(left->gl_pathv[0], files->gl_pathv[1]);
}
END_TEST

static const char *const wrong_usages[][4] = {{"--keep", "3", "-F", "99"},
                                              {"--keep-size", "1G", "-F", "99"},
                                              {"--rotate", "1s", "--keep", "0"},
                                              {"--rotate", "1ms", "-F", "99"},
                                              {"--rotate", "1s", "-o", "-"},
                                              {"--rotate", "1s", "-o", "."},
                                              {"--label", "zone", "-F", "99"},
                                              {"--push", "ftp://127.0.0.1:1", "-F", "99"},
                                              {"--rotate", "1s", "--branches", "step"}};

START_TEST(wrong_usage_runs_nothing)
{
    const char *const *words = wrong_usages[_i];
    ck_assert_int_eq(
        run_program(SPROF("record", words[0], words[1], words[2], words[3], "touch", "ran")).status,
        2);
    ck_assert_uint_eq(files_named("ran")->gl_pathc + files_named("sprof.data*")->gl_pathc, 0);
}
END_TEST

static double pushed_samples(const json_t *profiles)
{
    double samples = 0;
    for (size_t i = 0; i < json_array_size(profiles); i++) {
        const json_t *profile = json_array_get(profiles, i);
        ck_assert_str_eq(
            json_string_value(json_object_get(json_object_get(profile, "labels"), "env")), "prod");
        samples += number_at(profile, "samples");
    }
    return samples;
}

/* From the closing line. */
static double recorded_samples(const char *messages)
{
    const char *line = strstr(messages, " lost, ");
    ck_assert_msg(line, "%s", messages);
    return strtod((char *)memrchr(messages, ':', (size_t)(line - messages)) + 1, NULL);
}

START_TEST(each_file_is_pushed_before_it_is_deleted)
{
    struct pyroscope_mock mock = start_pyroscope_mock("200", false);
    const char *messages =
        run_ok(CLOCK_RECORD("--depth", "0", "--rotate", "30ms", "--keep", "1", "--push", mock.url,
                            "--label", "env=prod", TASKS, "spin", "150"))
            .err;
    ck_assert_double_eq(pushed_samples(stop_pyroscope_mock(&mock)), recorded_samples(messages));
    ck_assert_uint_eq(files_named("sprof.data.*Z")->gl_pathc, 1);
}
END_TEST

START_TEST(without_rotation_the_file_is_pushed_at_the_end)
{
    struct pyroscope_mock mock = start_pyroscope_mock("200", false);
    run_ok(CLOCK_RECORD("--push", mock.url, "--label", "env=prod", TASKS, "spin", "50"));
    ck_assert_double_eq(pushed_samples(stop_pyroscope_mock(&mock)),
                        (double)read_recorded("sprof.data")->samples.count);
}
END_TEST

START_TEST(a_stalled_server_costs_no_sample)
{
    struct pyroscope_mock mock = start_pyroscope_mock("stall", false);
    const char *script = "\"$0\" spin 200; " AWAIT_FILES("sprof.data.*Z", 3);
    struct child sprof = start_program(CLOCK_RECORD("--depth", "0", "--rotate", "50ms", "--push",
                                                    mock.url, "sh", "-c", script, TASKS),
                                       NULL);
    await_output(&sprof, "written to");
    json_t *report = REPORT_OF("--thread spinner sprof.data.*Z");
    assert_about_ms(number_at(report, "events/0/count") / SPROF_NS_PER_MS, 200);
    stop_pyroscope_mock(&mock);
    ck_assert_int_eq(finish_program(&sprof).status, 0);
    ck_assert_uint_ge(files_named("sprof.data.queue/*")->gl_pathc, 3);
}
END_TEST

START_TEST(a_killed_recorder_leaves_its_samples_and_cpu_time)
{
    struct child target = start_program(ARGV(TASKS, "spin-on-signal", "200"), NULL);
    await_output(&target, "ready");
    struct child sprof = start_recording(CLOCK_RECORD("-p", id_text(target.pid)), NULL);
    kill(target.pid, SIGUSR1);
    await_output(&target, "spun");
    double spun_at_ms = (double)sprof_clock_ns(CLOCK_MONOTONIC) / SPROF_NS_PER_MS;
    while (tally_ms(read_recorded("sprof.data"), SPROF_RUN_END_NS) < spun_at_ms)
        usleep(20000);
    kill(sprof.pid, SIGKILL);
    finish_program(&sprof);

    const struct recorded *recorded = read_recorded("sprof.data");
    ck_assert(has_note(recorded, "incomplete"));
    assert_about_ms(thread_ms(recorded, "spinner"), 200);
    assert_about_ms(tally_ms(recorded, SPROF_RUN_CPU_NS), 200);
}
END_TEST

START_TEST(a_newest_file_with_no_sample_yet_does_not_stop_a_report)
{
    write_minute(1, 0);
    struct child target = start_program(ARGV(TASKS, "spin-on-signal", "1"), NULL);
    await_output(&target, "ready");
    struct child sprof = start_attached("-p", target.pid, "cpu-clock");
    assert_contains(run_ok(SPROF("report", "host1.0", "sprof.data")).out, "incomplete");
    kill(sprof.pid, SIGINT);
    ck_assert_int_eq(finish_program(&sprof).status, 0);
}
END_TEST

START_TEST(a_full_device_ends_the_recording_and_not_the_command)
{
    struct outcome outcome = run_program(
        CLOCK_RECORD("-o", "/dev/full", "sh", "-c", "\"$0\" spin 100 && touch done", TASKS));
    ck_assert_int_eq(outcome.status, 1);
    assert_contains(outcome.err, "No space left");
    ck_assert_uint_eq(size_of("done"), 0);
}
END_TEST

/* The command fills a small disk, and empties it once sprof has complained, and works on. */
#define FULL_DISK_SCRIPT                                                                           \
    "mount -t tmpfs -o size=2m none disk && "                                                      \
    "\"$0\" record -e cpu-clock --rotate 50ms -o disk/out sh -c '"                                 \
    "cat /dev/zero >disk/filler 2>/dev/null; until grep -q \"No space\" errors; do \"$0\" spin "   \
    "20; done; "                                                                                   \
    "\"$0\" spin 150; rm disk/filler; until grep -q \"being written\" errors; do sleep 0.02; "     \
    "done; \"$0\" spin 30' \"$1\" "                                                                \
    "2>errors; "                                                                                   \
    "cp disk/* ."

START_TEST(rotation_resumes_when_a_full_disk_has_room)
{
    ck_assert_int_eq(mkdir("disk", 0700), 0);
    run_ok(ARGV("unshare", "-rm", "sh", "-c", FULL_DISK_SCRIPT, SPROF_PROGRAM, TASKS));
    json_t *report = REPORT_OF("out.*");
    ck_assert_double_gt(number_at(report, "summary/lost"), 0);
    ck_assert_double_eq(number_at(report, "events/0/samples"),
                        recorded_samples(file_contents("errors", NULL)));
    assert_contains((char *)keep(json_dumps(report, 0)), "could not be written");
}
END_TEST

/* Listing the kernel's symbols costs more than most of these recordings. */
static void share_one_cache(void)
{
    char cache[PATH_MAX];
    snprintf(cache, sizeof(cache), "%s/../.cache", (char *)keep(getcwd(NULL, 0)));
    setenv("XDG_CACHE_HOME", cache, 1);
}

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, share_one_cache, NULL);
    tcase_add_checked_fixture(tests, start_counting_stolen_time, NULL);
    tcase_add_test(tests, every_sample_is_in_exactly_one_file);
    tcase_add_test(tests, each_file_stands_alone_and_together_they_add_up);
    tcase_add_test(tests, hundreds_of_files_from_two_hosts_merge_and_are_cut_by_time);
    tcase_add_test(tests, an_empty_file_and_a_repeated_one_are_left_out);
    tcase_add_test(tests, keep_deletes_only_recordings_of_this_output);
    tcase_add_test(tests, keep_size_deletes_the_oldest_but_never_the_newest);
    tcase_add_loop_test(tests, wrong_usage_runs_nothing, 0, SPROF_COUNT_OF(wrong_usages));
    tcase_add_test(tests, each_file_is_pushed_before_it_is_deleted);
    tcase_add_test(tests, without_rotation_the_file_is_pushed_at_the_end);
    tcase_add_test(tests, a_stalled_server_costs_no_sample);
    tcase_add_test(tests, a_killed_recorder_leaves_its_samples_and_cpu_time);
    /* Elsewhere a limit on file sizes covers the same code, in record.journal. */
    if (system("unshare -rm true 2>/dev/null") == 0) /* NOLINT(cert-env33-c) */
        tcase_add_test(tests, rotation_resumes_when_a_full_disk_has_room);
    tcase_add_test(tests, a_newest_file_with_no_sample_yet_does_not_stop_a_report);
    tcase_add_test(tests, a_full_device_ends_the_recording_and_not_the_command);
}
