/* Runs programs for end-to-end tests. Anything that goes wrong on the way fails the test.
 * What these return is freed when the test's process ends. */
#ifndef SPROF_TESTS_PROGRAM_H
#define SPROF_TESTS_PROGRAM_H

#include <jansson.h>
#include <sys/types.h>

#define WORKLOAD(name) SPROF_WORKLOAD_DIR "/" name
#define ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

struct outcome {
    int status; /* the exit status, or 128 + the signal */
    const char *out;
    const char *err;
};

struct child {
    pid_t pid;
    int out_fd;
    int err_fd;
};

/* Starts a program, found through PATH, that dies with the test. `prepare`, if not NULL, runs in
 * the child just before the exec. */
struct child start_program(const char *const argv[], void (*prepare)(void));

/* Waits until the child has written `text` to its standard output or error. */
void await_output(const struct child *child, const char *text);

struct outcome finish_program(struct child *child);
struct outcome run_program(const char *const argv[]);

/* Asserts exit status 0. */
struct outcome run_ok(const char *const argv[]);

/* Asserts exit status 0 and parses standard output. */
json_t *run_json(const char *const argv[]);

#define SPROF(...) ARGV(SPROF_PROGRAM, __VA_ARGS__)

/* The number at a path such as "self/cpu-clock/percent". Fails the test when there is none. */
double number_at(const json_t *json, const char *path);

/* The first of a report's rows whose `field` is `text`, or NULL. */
json_t *row_with(const json_t *report, const char *field, const char *text);

/* Keeps `memory` reachable to the end of the test, so that it is no leak. */
void *keep(void *memory);

#define assert_contains(text, part)                                                                \
    ck_assert_msg(strstr((text), (part)), "no \"%s\" in: %.2000s", (part), (text))

#endif
