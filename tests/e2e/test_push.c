#include <signal.h>

#include "analysis/synthetic.h"
#include "e2e/pyroscope_mock.h"

#define JANUARY_2020_NS (1577880000 * SPROF_NS_PER_S) /* noon on the first */

static struct synthetic *start_at(const char *path, uint64_t wall_ns)
{
    struct synthetic *recording = synthetic_start(path);
    sprof_tally_set(&recording->run.tallies[SPROF_RUN_WALL_START_NS], wall_ns);
    recording->thread.process_name = "api";
    return recording;
}

static uint64_t minutes_ago(uint64_t minutes)
{
    return sprof_clock_ns(CLOCK_REALTIME) - minutes * 60 * SPROF_NS_PER_S;
}

static void write_recording_at(const char *path, unsigned samples, uint64_t wall_ns)
{
    struct synthetic *recording = start_at(path, wall_ns);
    synthetic_add(recording, "main|parse", samples);
    synthetic_finish(recording);
}

static void write_recording(const char *path, unsigned samples)
{
    write_recording_at(path, samples, minutes_ago(samples));
}

/* Each stack has one sample, and a leaf of its own. */
static void write_stacks(const char *path, int count, int name_size, uint64_t wall_ns)
{
    struct synthetic *recording = start_at(path, wall_ns);
    for (int i = 0; i < count; i++) {
        char stack[4096];
        snprintf(stack, sizeof(stack), "main|f%0*d", name_size, i);
        synthetic_add(recording, stack, 1);
    }
    synthetic_finish(recording);
}

static double samples_in(const json_t *profiles)
{
    double samples = 0;
    for (size_t i = 0; i < json_array_size(profiles); i++)
        samples += number_at(json_array_get(profiles, i), "samples");
    return samples;
}

static struct outcome push_through_queue(const char *url, const char *size, const char *names)
{
    return run_program(ARGV("sh", "-c",
                            "printf \"$3\" | \"$0\" push --queue q --queue-size $2 \"$1\"",
                            SPROF_PROGRAM, url, size, names));
}

static const char *text_at(const json_t *profiles, size_t index, const char *field, const char *key)
{
    const json_t *value = json_object_get(json_array_get(profiles, index), field);
    const char *text = json_string_value(key ? json_object_get(value, key) : value);
    return text ? text : "(none)";
}

START_TEST(each_event_arrives_with_its_labels)
{
    uint64_t start_ms = minutes_ago(50) / SPROF_NS_PER_MS;
    struct synthetic *recording = start_at("sprof.data", start_ms * SPROF_NS_PER_MS);
    synthetic_add(recording, "main|parse", 3);
    synthetic_event(recording, "cache-misses:u", 0);
    recording->end = SPROF_STACK_CUT_COPY;
    synthetic_add(recording, "caf\xe9", 2);
    synthetic_finish(recording);
    struct pyroscope_mock mock = start_pyroscope_mock("200", false);
    setenv("SPROF_PUSH_TOKEN", "secret\r\n", 1);
    setenv("SPROF_PUSH_TENANT", "team", 1);
    run_ok(SPROF("push", mock.url, "sprof.data", "--label", "zone=\"a\"=\xc3\xa9"));

    json_t *profiles = stop_pyroscope_mock(&mock);
    ck_assert_uint_eq(json_array_size(profiles), 2);
    ck_assert_str_eq(text_at(profiles, 0, "labels", "__name__"), "process_cpu");
    ck_assert_str_eq(text_at(profiles, 0, "labels", "service_name"), "api");
    ck_assert_str_eq(text_at(profiles, 0, "labels", "zone"), "\"a\"=\xc3\xa9");
    ck_assert_str_eq(text_at(profiles, 0, "types", NULL),
                     "samples:count cpu:nanoseconds cpu:nanoseconds");
    ck_assert_str_eq(text_at(profiles, 0, "authorization", NULL), "Bearer secret");
    ck_assert_str_eq(text_at(profiles, 0, "tenant", NULL), "team");
    ck_assert_double_eq(number_at(profiles, "0/stacks/main;parse"), 3);
    ck_assert_double_eq(number_at(profiles, "0/time_ms"), (double)start_ms);
    ck_assert_str_eq(text_at(profiles, 0, "labels", "sprof_recorded"), "(none)");
    assert_contains(text_at(profiles, 1, "types", NULL), "cache_misses_u:count");
    ck_assert_double_eq(number_at(profiles, "1/stacks/[truncated];caf\\xe9"), 2);
}

START_TEST(the_wall_clock_is_not_pushed_as_cpu_time)
{
    struct synthetic *recording = start_at("sprof.data", minutes_ago(5));
    synthetic_add(recording, "main|parse", 3);
    synthetic_state(recording, SPROF_STATE_LOCK, false);
    synthetic_add(recording, "main|contend", 5);
    synthetic_finish(recording);
    struct pyroscope_mock mock = start_pyroscope_mock("200", false);
    run_ok(SPROF("push", mock.url, "sprof.data"));

    json_t *profiles = stop_pyroscope_mock(&mock);
    ck_assert_double_eq(number_at(profiles, "0/samples"), 3);
    ck_assert_str_eq(text_at(profiles, 1, "labels", "__name__"), "wall");
    assert_contains(text_at(profiles, 1, "types", NULL), "wall:nanoseconds");
    ck_assert_double_eq(number_at(profiles, "1/stacks/main;contend"), 5);
}

/* Too many stacks for one request, and too many bytes. */
static const int large_profiles[][2] = {{17000, 1}, {700, 3500}};

START_TEST(every_part_of_a_large_profile_is_kept_once)
{
    write_stacks("sprof.data", large_profiles[_i][0], large_profiles[_i][1], minutes_ago(1));
    struct pyroscope_mock mock = start_pyroscope_mock("200,lost,200", false);
    run_ok(SPROF("push", mock.url, "sprof.data"));
    json_t *profiles = stop_pyroscope_mock(&mock);
    ck_assert_double_eq(samples_in(profiles), large_profiles[_i][0]);
    for (size_t i = 0; i < json_array_size(profiles); i++)
        ck_assert_double_le(number_at(json_array_get(profiles, i), "size"), 1 << 20);
}

START_TEST(a_queue_keeps_to_the_servers_rate_to_the_end)
{
    write_stacks("a", 1000, 3500, minutes_ago(1));
    struct pyroscope_mock mock = start_pyroscope_mock("200", false);
    ck_assert_int_eq(push_through_queue(mock.url, "64M", "a\\0").status, 0);
    ck_assert_double_eq(samples_in(stop_pyroscope_mock(&mock)), 1000);
}

START_TEST(threads_share_their_stacks)
{
    struct synthetic *recording = start_at("sprof.data", minutes_ago(1));
    for (int tid = 1; tid <= 17000; tid++) {
        recording->thread.tid = tid;
        synthetic_add(recording, "main|serve", 1);
    }
    recording->thread = (struct sprof_thread){20000, 20000, "cron", "cron"};
    synthetic_add(recording, "main|serve", 2);
    synthetic_finish(recording);
    struct pyroscope_mock mock = start_pyroscope_mock("200", false);
    run_ok(SPROF("push", mock.url, "sprof.data"));
    json_t *profiles = stop_pyroscope_mock(&mock);
    ck_assert_double_eq(number_at(profiles, "0/stacks/main;serve"), 17002);
    ck_assert_str_eq(text_at(profiles, 0, "labels", "service_name"), "api");
}

/* The second way is a queue that outlasted an outage, whose recordings are gone. */
START_TEST(what_the_server_finds_too_old_or_new_is_kept_and_marked)
{
    write_stacks("a", 17000, 1, JANUARY_2020_NS);
    write_recording_at("b", 2, minutes_ago(61));
    write_recording_at("c", 3, minutes_ago(0) + 3600 * SPROF_NS_PER_S);
    if (_i) {
        struct pyroscope_mock down = start_pyroscope_mock("503", false);
        ck_assert_int_eq(push_through_queue(down.url, "64M", "a\\0b\\0c\\0").status, 1);
        stop_pyroscope_mock(&down);
        run_ok(ARGV("rm", "a", "b", "c"));
    }
    struct pyroscope_mock mock = start_pyroscope_mock("200", false);
    struct outcome outcome = _i ? push_through_queue(mock.url, "64M", "")
                                : run_program(SPROF("push", mock.url, "a", "b", "c"));
    json_t *profiles = stop_pyroscope_mock(&mock);
    ck_assert_msg(outcome.status == 0, "%s", outcome.err);
    assert_contains(outcome.err, "with the present time");
    ck_assert_double_eq(samples_in(profiles), 17005);
    ck_assert_str_eq(text_at(profiles, 0, "labels", "sprof_recorded"), "2020-01-01");
    ck_assert_str_eq(text_at(profiles, 0, "labels", "service_name"), "api");
    ck_assert_double_eq(number_at(profiles, "3/stacks/main;parse"), 3);
}

/* The labels are as many as sprof takes, and come first in the server's answer. */
START_TEST(a_late_profile_that_is_sent_again_counts_once)
{
    write_recording_at("a", 2, JANUARY_2020_NS);
    struct pyroscope_mock mock = start_pyroscope_mock("200,lost,200", false);
    run_ok(ARGV("sh", "-c", "\"$0\" push \"$1\" a $(seq -f --label=l%g=$(printf %02000d 0) 26)",
                SPROF_PROGRAM, mock.url));
    ck_assert_double_eq(samples_in(stop_pyroscope_mock(&mock)), 2);
}

START_TEST(a_body_that_can_never_pass_holds_up_no_other)
{
    write_stacks("a", 10, 1000, minutes_ago(10));
    write_stacks("b", 10, 1000, minutes_ago(9));
    write_stacks("c", 10, 1000, minutes_ago(8));
    write_recording("d", 1);
    write_recording("e", 2);
    setenv("MOCK_BURST", "5000", 1);
    struct pyroscope_mock mock = start_pyroscope_mock("200", false);
    struct outcome outcome = push_through_queue(mock.url, "64M", "a\\0b\\0c\\0d\\0");
    ck_assert_int_eq(outcome.status, 1);
    assert_contains(outcome.err, "rate limit");
    ck_assert_int_eq(run_program(SPROF("push", "--retries=0", mock.url, "a", "e")).status, 1);
    ck_assert_double_eq(samples_in(stop_pyroscope_mock(&mock)), 3);

    unsetenv("MOCK_BURST");
    mock = start_pyroscope_mock("200", false);
    ck_assert_int_eq(push_through_queue(mock.url, "64M", "").status, 0);
    ck_assert_double_eq(samples_in(stop_pyroscope_mock(&mock)), 30);
}

START_TEST(it_holds_up_none_while_the_input_stays_open)
{
    write_stacks("a", 10, 1000, minutes_ago(10));
    write_recording("b", 1);
    setenv("MOCK_BURST", "5000", 1);
    struct pyroscope_mock mock = start_pyroscope_mock("200", false);
    const char *script = "mkfifo names; exec 3<>names; printf 'a\\0b\\0' >&3;"
                         "exec \"$0\" push --queue q \"$1\" <&3";
    struct child follower = start_program(ARGV("sh", "-c", script, SPROF_PROGRAM, mock.url), NULL);
    await_output(&mock.child, "main;parse");
    kill(follower.pid, SIGKILL);
    finish_program(&follower);
    ck_assert_double_eq(samples_in(stop_pyroscope_mock(&mock)), 1);
}

START_TEST(tls_is_verified)
{
    write_recording("sprof.data", 1);
    struct pyroscope_mock mock = start_pyroscope_mock("200", true);
    struct outcome distrusted = run_program(SPROF("push", mock.url, "sprof.data"));
    ck_assert_int_eq(distrusted.status, 1);
    assert_contains(distrusted.err, "SPROF_PUSH_CA_FILE");
    setenv("SPROF_PUSH_CA_FILE", "cert.pem", 1);
    setenv("SPROF_PUSH_USER", "a", 1);
    setenv("SPROF_PUSH_PASSWORD", "b", 1);
    run_ok(SPROF("push", mock.url, "sprof.data"));
    json_t *profiles = stop_pyroscope_mock(&mock);
    ck_assert_uint_eq(json_array_size(profiles), 1);
    ck_assert_str_eq(text_at(profiles, 0, "authorization", NULL), "Basic YTpi");
}

/* Here one mock stands for the proxy, and for where a redirect leads. */
START_TEST(credentials_for_this_machine_go_to_no_proxy_and_follow_no_redirect)
{
    write_recording("sprof.data", 1);
    struct pyroscope_mock other = start_pyroscope_mock("200", false);
    setenv("MOCK_LOCATION", other.url, 1);
    struct pyroscope_mock mock = start_pyroscope_mock("307,200", false);
    unsetenv("no_proxy");
    unsetenv("NO_PROXY");
    setenv("http_proxy", other.url, 1);
    setenv("SPROF_PUSH_TOKEN", "secret", 1);
    assert_contains(run_program(SPROF("push", mock.url, "sprof.data")).err, "307");
    run_ok(SPROF("push", mock.url, "sprof.data"));
    ck_assert_uint_eq(json_array_size(stop_pyroscope_mock(&mock)), 1);
    kill(other.child.pid, SIGKILL);
    ck_assert_str_eq(finish_program(&other.child).err, "listening\n");
}

START_TEST(a_launched_command_gets_no_credentials)
{
    struct pyroscope_mock mock = start_pyroscope_mock("200", false);
    setenv("SPROF_PUSH_TOKEN", "hush", 1);
    setenv("SPROF_PUSH_PASSWORD", "hush", 1);
    setenv("SPROF_PUSHED", "kept", 1);
    const char *script = "env; tr '\\0' '\\n' </proc/$$/environ; exec \"$0\" spin 20";
    const char *seen[] = {
        run_ok(SPROF("record", "sh", "-c", script, (WORKLOAD("tasks")))).out,
        run_ok(SPROF("record", "--push", mock.url, "sh", "-c", script, (WORKLOAD("tasks")))).out};
    for (size_t i = 0; i < 2; i++) {
        assert_contains(seen[i], "SPROF_PUSHED=kept");
        ck_assert_ptr_null(strstr(seen[i], "hush"));
    }
    ck_assert_str_eq(text_at(stop_pyroscope_mock(&mock), 0, "authorization", NULL), "Bearer hush");
}

START_TEST(only_passing_trouble_is_tried_again)
{
    write_recording("sprof.data", 1);
    struct pyroscope_mock mock = start_pyroscope_mock("401,400,503,200,stall", false);
    assert_contains(run_program(SPROF("push", mock.url, "sprof.data")).err, "SPROF_PUSH_TOKEN");
    assert_contains(run_program(SPROF("push", mock.url, "sprof.data")).err, "400: as planned");
    assert_contains(run_ok(SPROF("push", mock.url, "sprof.data")).err, "trying again in 1 s");
    assert_contains(
        run_program(SPROF("push", "--timeout=100ms", "--retries=0", mock.url, "sprof.data")).err,
        "Timeout");
    ck_assert_uint_eq(json_array_size(stop_pyroscope_mock(&mock)), 1);
}

START_TEST(the_queue_is_bounded_and_outlasts_an_outage)
{
    for (unsigned i = 1; i <= 4; i++)
        write_recording((char[]){(char)('a' + i - 1), '\0'}, i);
    struct pyroscope_mock mock = start_pyroscope_mock("503", false);
    struct outcome outage = push_through_queue(mock.url, "1000", "a\\0b\\0c\\0d\\0");
    stop_pyroscope_mock(&mock);
    ck_assert_int_eq(outage.status, 1);
    assert_contains(outage.err, "dropped the oldest");

    run_ok(ARGV("sh", "-c", "rm a b c d && echo mine > q/notes"));
    mock = start_pyroscope_mock("200", false);
    ck_assert_int_eq(push_through_queue(mock.url, "1000", "").status, 0);
    json_t *profiles = stop_pyroscope_mock(&mock);
    ck_assert_uint_eq(json_array_size(profiles), 2);
    ck_assert_double_eq(number_at(profiles, "0/samples"), 3);
    ck_assert_double_eq(number_at(profiles, "1/samples"), 4);
    ck_assert_str_eq(run_ok(ARGV("ls", "q")).out, "notes\n");
}

static void assert_usage_error(const char *const argv[], const char *cause)
{
    struct outcome outcome = run_program(argv);
    ck_assert_int_eq(outcome.status, 2);
    assert_contains(outcome.err, cause);
    ck_assert_ptr_null(strstr(outcome.err, "secret"));
}

START_TEST(mistakes_are_refused_before_any_connection)
{
    assert_usage_error(SPROF("push"), "no default");
    assert_usage_error(SPROF("push", "--check", "file:///tmp", "f"), "http://");
    assert_usage_error(SPROF("push", "--check", "http://me:secret@127.0.0.1", "f"),
                       "SPROF_PUSH_USER");
    assert_usage_error(SPROF("push", "--check", "--label=a-b=c", "http://127.0.0.1", "f"),
                       "NAME=VALUE");
    assert_usage_error(
        SPROF("push", "--check", "--label=a=b", "--label=a=c", "http://127.0.0.1", "f"), "twice");
    assert_usage_error(SPROF("push", "--check", "http://:secret@127.0.0.1", "f"),
                       "SPROF_PUSH_USER");
    setenv("SPROF_PUSH_TOKEN", "secret\nX-Other: 1", 1);
    assert_usage_error(SPROF("push", "--check", "http://127.0.0.1", "f"), "more than one line");
}

START_TEST(an_undated_file_is_marked_and_counts_once_with_its_pack)
{
    struct synthetic *recording = synthetic_start("a");
    recording->run.tallies[SPROF_RUN_WALL_START_NS] = (struct sprof_tally){0};
    synthetic_add(recording, "main|parse", 5);
    synthetic_finish(recording);
    run_ok(SPROF("pack", "a", "-o", "packed"));
    struct pyroscope_mock mock = start_pyroscope_mock("200", false);
    struct outcome outcome = run_program(SPROF("push", mock.url, "a", "packed"));
    json_t *profiles = stop_pyroscope_mock(&mock);
    ck_assert_msg(outcome.status == 0, "%s", outcome.err);
    assert_contains(outcome.err, "was left out");
    assert_contains(outcome.err, "does not say when it was recorded");
    ck_assert_double_eq(samples_in(profiles), 5);
    ck_assert_str_eq(text_at(profiles, 0, "labels", "sprof_recorded"), "unknown");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_event_arrives_with_its_labels);
    tcase_add_test(tests, the_wall_clock_is_not_pushed_as_cpu_time);
    tcase_add_loop_test(tests, every_part_of_a_large_profile_is_kept_once, 0, 2);
    tcase_add_test(tests, a_queue_keeps_to_the_servers_rate_to_the_end);
    tcase_add_test(tests, threads_share_their_stacks);
    tcase_add_loop_test(tests, what_the_server_finds_too_old_or_new_is_kept_and_marked, 0, 2);
    tcase_add_test(tests, a_late_profile_that_is_sent_again_counts_once);
    tcase_add_test(tests, a_body_that_can_never_pass_holds_up_no_other);
    tcase_add_test(tests, it_holds_up_none_while_the_input_stays_open);
    tcase_add_test(tests, tls_is_verified);
    tcase_add_test(tests, credentials_for_this_machine_go_to_no_proxy_and_follow_no_redirect);
    tcase_add_test(tests, a_launched_command_gets_no_credentials);
    tcase_add_test(tests, only_passing_trouble_is_tried_again);
    tcase_add_test(tests, the_queue_is_bounded_and_outlasts_an_outage);
    tcase_add_test(tests, mistakes_are_refused_before_any_connection);
    tcase_add_test(tests, an_undated_file_is_marked_and_counts_once_with_its_pack);
}
