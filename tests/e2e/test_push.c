#include "analysis/synthetic.h"
#include "e2e/pyroscope_mock.h"

static void write_recording(const char *path, unsigned samples)
{
    struct synthetic *recording = synthetic_start(path);
    recording->thread.process_name = "api";
    synthetic_add(recording, "main|parse", samples);
    synthetic_finish(recording);
}

static const char *text_at(const json_t *profiles, size_t index, const char *field, const char *key)
{
    const json_t *value = json_object_get(json_array_get(profiles, index), field);
    const char *text = json_string_value(key ? json_object_get(value, key) : value);
    return text ? text : "(none)";
}

START_TEST(each_event_arrives_with_its_labels)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    recording->thread.process_name = "api";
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
    ck_assert_double_eq(number_at(profiles, "0/time_s"),
                        (double)SYNTHETIC_WALL_START_NS / SPROF_NS_PER_S);
    assert_contains(text_at(profiles, 1, "types", NULL), "cache_misses_u:count");
    ck_assert_double_eq(number_at(profiles, "1/stacks/[truncated];caf\\xe9"), 2);
}

START_TEST(a_large_profile_goes_in_parts)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    for (int i = 0; i < 17000; i++) {
        char stack[32];
        snprintf(stack, sizeof(stack), "a%d|b%d", i / 100, i % 100);
        synthetic_add(recording, stack, 1);
    }
    synthetic_finish(recording);
    struct pyroscope_mock mock = start_pyroscope_mock("200", false);
    run_ok(SPROF("push", mock.url, "sprof.data"));
    json_t *profiles = stop_pyroscope_mock(&mock);
    ck_assert_double_eq(number_at(profiles, "0/samples") + number_at(profiles, "1/samples"), 17000);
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

static struct outcome push_through_queue(const char *url, const char *names)
{
    return run_program(ARGV("sh", "-c",
                            "printf \"$2\" | \"$0\" push --queue q --queue-size 1000 \"$1\"",
                            SPROF_PROGRAM, url, names));
}

START_TEST(the_queue_is_bounded_and_outlasts_an_outage)
{
    for (unsigned i = 1; i <= 4; i++)
        write_recording((char[]){(char)('a' + i - 1), '\0'}, i);
    struct pyroscope_mock mock = start_pyroscope_mock("503", false);
    struct outcome outage = push_through_queue(mock.url, "a\\0b\\0c\\0d\\0");
    stop_pyroscope_mock(&mock);
    ck_assert_int_eq(outage.status, 1);
    assert_contains(outage.err, "dropped the oldest");

    run_ok(ARGV("sh", "-c", "rm a b c d && echo mine > q/notes"));
    mock = start_pyroscope_mock("200", false);
    ck_assert_int_eq(push_through_queue(mock.url, "").status, 0);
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
    setenv("SPROF_PUSH_TOKEN", "secret\nX-Other: 1", 1);
    assert_usage_error(SPROF("push", "--check", "http://127.0.0.1", "f"), "more than one line");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, each_event_arrives_with_its_labels);
    tcase_add_test(tests, a_large_profile_goes_in_parts);
    tcase_add_test(tests, tls_is_verified);
    tcase_add_test(tests, only_passing_trouble_is_tried_again);
    tcase_add_test(tests, the_queue_is_bounded_and_outlasts_an_outage);
    tcase_add_test(tests, mistakes_are_refused_before_any_connection);
}
