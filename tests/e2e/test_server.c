/* Attaches to the distribution's memcached, which is stripped and spends most of its time in
 * system calls, while a client loads it. It replies from a 16 KiB frame that it barely touches. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "e2e/recorded.h"
#include "harness/suite.h"

#define CLIENT (WORKLOAD("memcached_load"))
#define WORKERS "4"
#define CONNECTIONS WORKERS

struct server {
    struct child process;
    char port[16];
};

static void await_file(const char *path)
{
    for (int tries = 0; access(path, F_OK) != 0; tries++) {
        ck_assert_msg(tries < 6000, "%s did not appear", path);
        usleep(5000);
    }
}

/* With port -1 memcached takes a free port, and names it in a file once it listens.
 * It refuses to run as root without -u, and ignores -u for any other user. */
static struct server start_server(void)
{
    setenv("MEMCACHED_PORT_FILENAME", "ports", 1);
    struct server server = {.process =
                                start_program(ARGV("memcached", "-t", WORKERS, "-l", "127.0.0.1",
                                                   "-p", "-1", "-U", "0", "-u", "root"),
                                              NULL)};
    await_file("ports");
    FILE *ports = fopen("ports", "r");
    ck_assert_ptr_nonnull(ports);
    ck_assert_int_eq(fscanf(ports, "TCP INET: %15[0-9]", server.port), 1);
    fclose(ports);
    return server;
}

static void load(const struct server *server, const char *batches)
{
    run_ok(ARGV(CLIENT, server->port, CONNECTIONS, batches));
}

static void record_under_load(const struct server *server)
{
    struct child recorder = start_attached("-p", server->process.pid, "cpu-clock");
    load(server, "2000");
    ck_assert_int_eq(kill(recorder.pid, SIGINT), 0);
    struct outcome outcome = finish_program(&recorder);
    ck_assert_msg(outcome.status == 0, "record exited with %d: %s", outcome.status, outcome.err);
}

/* The workers have equal loads, so each has about a quarter of the samples. */
static int count_busy_workers(const json_t *threads)
{
    int workers = 0;
    const json_t *rows = json_object_get(threads, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *name = json_string_value(json_object_get(row, "thread"));
        workers +=
            name && strcmp(name, "mc-worker") == 0 && number_at(row, "self/cpu-clock/percent") > 8;
    }
    return workers;
}

START_TEST(a_loaded_server_is_profiled_whole_and_left_serving)
{
    struct server server = start_server();
    record_under_load(&server);
    load(&server, "1");
    ck_assert_int_eq(kill(server.process.pid, SIGKILL), 0);
    ck_assert_int_eq(finish_program(&server.process).status, 128 + SIGKILL);

    json_t *threads = run_json(SPROF("report", "--by", "thread", "--format", "json"));
    ck_assert_double_ge(number_at(threads, "events/0/samples"), 100);
    ck_assert_double_eq(number_at(threads, "summary/lost"), 0);
    ck_assert_double_ge(number_at(threads, "summary/stacks_complete"), 0.99);
    ck_assert_int_eq(count_busy_workers(threads), atoi(WORKERS));

    /* Every worker runs inside libevent's loop, so its stacks must pass through there. */
    json_t *loop = row_with(run_json(SPROF("report", "--by", "function", "--format", "json")),
                            "function", "event_base_loop");
    ck_assert_ptr_nonnull(loop);
    ck_assert_double_ge(number_at(loop, "total/cpu-clock/percent"), 70);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_loaded_server_is_profiled_whole_and_left_serving);
}
