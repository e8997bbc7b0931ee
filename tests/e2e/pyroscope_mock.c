#include "e2e/pyroscope_mock.h"

#include <check.h>
#include <signal.h>
#include <string.h>

#include "harness/files.h"

struct pyroscope_mock start_pyroscope_mock(const char *answers, bool tls)
{
    static const char script[] = SPROF_SOURCE_DIR "/tests/e2e/pyroscope_mock.py";
    setenv("no_proxy", "*", 1);
    if (tls)
        run_ok(ARGV("openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj", "/CN=mock",
                    "-addext", "subjectAltName=IP:127.0.0.1", "-keyout", "key.pem", "-out",
                    "cert.pem"));
    struct pyroscope_mock mock = {
        .child = start_program(
            ARGV("/usr/bin/python3", script, answers, tls ? "cert.pem" : NULL, "key.pem"), NULL)};
    await_output(&mock.child, "listening");
    char *url;
    ck_assert_int_gt(
        asprintf(&url, "%s://127.0.0.1:%s", tls ? "https" : "http", file_contents("port", NULL)),
        0);
    mock.url = keep(url);
    return mock;
}

json_t *stop_pyroscope_mock(struct pyroscope_mock *mock)
{
    kill(mock->child.pid, SIGKILL);
    json_t *profiles = keep(json_array());
    char *rest = keep(strdup(finish_program(&mock->child).out));
    for (const char *line; (line = strsep(&rest, "\n")) != NULL && *line;)
        ck_assert_int_eq(json_array_append_new(profiles, json_loads(line, 0, NULL)), 0);
    return profiles;
}
