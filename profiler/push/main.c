/* sprof-push does the work of `sprof push`. It is a program of its own so that the recorder, which
 * may run with privileges, never loads an HTTP and TLS stack. */
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "message.h"
#include "push/follow.h"
#include "sprof/copies.h"
#include "sprof/pyroscope.h"
#include "support/clock.h"
#include "support/units.h"
#include "support/vec.h"

enum {
    KEEP_GOING = -1,
    DEFAULT_TIMEOUT_S = 30,
    DEFAULT_RETRIES = 3,
    DEFAULT_QUEUE_SIZE = 64 << 20
};

struct options {
    SPROF_VEC(const char *) labels;
    uint64_t timeout_ns;
    uint64_t retries;
    const char *queue;
    uint64_t queue_size;
    bool only_check;
};

static const char help[] =
    "Usage: sprof push [OPTION...] URL FILE...\n"
    "       sprof push [OPTION...] --queue DIR URL\n\n"
    "Sends recordings to a Grafana Pyroscope server, each as a profile of its own.\n\n"
    "      --label NAME=VALUE    repeatable; service_name defaults to the busiest process\n"
    "      --timeout TIME        for each request (default: 30s)\n"
    "      --retries N           when the server is down or busy (default: 3)\n"
    "      --queue DIR           read NUL-ended file names from standard input, and keep what is\n"
    "                            unsent in DIR; sprof record --push works this way\n"
    "      --queue-size SIZE     past it the oldest are dropped (default: 64M)\n"
    "      --check               check the options, and send nothing\n\n"
    "Environment:\n"
    "  SPROF_PUSH_TOKEN                      a bearer token\n"
    "  SPROF_PUSH_USER, SPROF_PUSH_PASSWORD  basic authentication\n"
    "  SPROF_PUSH_TENANT                     the tenant, on a server that has several\n"
    "  SPROF_PUSH_PLAIN_HTTP=1               let credentials go to another host without TLS\n"
    "  SPROF_PUSH_CA_FILE                    certificates to trust, in place of the system's\n\n"
    "Examples:\n"
    "  sprof push --label service_name=api http://localhost:4040 sprof.data\n";

static int take_option(struct options *options, int option, char **argv)
{
    switch (option) {
    case 'l':
        return sprof_vec_push(&options->labels, optarg) ? KEEP_GOING : failure("out of memory");
    case 't':
        return sprof_parse_time(optarg, &options->timeout_ns) && options->timeout_ns > 0
                   ? KEEP_GOING
                   : usage_error("push", "--timeout %s: give a time such as 10s", optarg);
    case 'r':
        return sprof_parse_count(optarg, &options->retries)
                   ? KEEP_GOING
                   : usage_error("push", "--retries %s: give a number", optarg);
    case 's':
        return sprof_parse_size(optarg, &options->queue_size) && options->queue_size > 0
                   ? KEEP_GOING
                   : usage_error("push", "--queue-size %s: give a size such as 64M", optarg);
    case 'q':
        options->queue = optarg;
        return KEEP_GOING;
    case 'c':
        options->only_check = true;
        return KEEP_GOING;
    case 'h':
        fputs(help, stdout);
        return EXIT_SUCCESS;
    default:
        return option_error("push", option, argv);
    }
}

static int parse_options(struct options *options, int argc, char **argv)
{
    static const struct option known[] = {{"label", required_argument, NULL, 'l'},
                                          {"timeout", required_argument, NULL, 't'},
                                          {"retries", required_argument, NULL, 'r'},
                                          {"queue", required_argument, NULL, 'q'},
                                          {"queue-size", required_argument, NULL, 's'},
                                          {"check", no_argument, NULL, 'c'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    for (int option; (option = getopt_long(argc, argv, ":h", known, NULL)) != -1;) {
        int status = take_option(options, option, argv);
        if (status != KEEP_GOING)
            return status;
    }
    if (optind == argc)
        return usage_error("push", "give the server's URL; there is no default");
    bool has_files = optind + 1 < argc;
    if (has_files == (options->queue != NULL))
        return usage_error("push", "after the URL give recordings, or else use --queue");
    return KEEP_GOING;
}

struct delivery {
    struct server *server;
    uint64_t retries;
    bool server_is_out; /* so that later files need not try */
};

static bool is_passing(enum server_answer answer)
{
    return answer == SERVER_BUSY || answer == SERVER_LIMITS_IT;
}

static bool deliver(void *context, const char *body, struct sprof_error *error)
{
    struct delivery *delivery = context;
    enum server_answer answer = server_post(delivery->server, body, error);
    for (uint64_t retry = 0; is_passing(answer) && retry < delivery->retries; retry++) {
        notice("%s; trying again in %.0f s", error->message,
               (double)delivery->server->retry_delay_ns / SPROF_NS_PER_S);
        usleep((useconds_t)(delivery->server->retry_delay_ns / 1000));
        answer = server_post(delivery->server, body, error);
    }
    delivery->server_is_out = answer == SERVER_BUSY || answer == SERVER_SHUTS_OUT;
    return answer == SERVER_TOOK_IT;
}

static void show_note(void *context, const char *note)
{
    (void)context;
    notice("%s", note);
}

static int push_files(struct server *server, const struct options *options,
                      struct sprof_strings labels, char **paths)
{
    struct delivery delivery = {server, options->retries, false};
    const struct sprof_pyroscope_options bodies = {labels, deliver, &delivery};
    size_t count = 1;
    while (paths[count])
        count++;
    struct sprof_input input = {.paths = {(const char *const *)paths, count},
                                .take_note = show_note};
    const char **kept = calloc(count, sizeof(*kept));
    if (!kept || !sprof_keep_originals(&input, kept, &count)) {
        free(kept);
        return failure("out of memory");
    }
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < count; i++) {
        input.paths = (struct sprof_strings){&kept[i], 1};
        struct sprof_error error = {"the server takes nothing now"};
        if (delivery.server_is_out || !sprof_pyroscope_bodies(&input, &bodies, &error))
            status = failure("%s is not pushed: %s", kept[i], error.message);
    }
    free(kept);
    return status;
}

static int push_queued(struct server *server, const struct options *options,
                       struct sprof_strings labels)
{
    struct queue queue;
    struct sprof_error error;
    if (!queue_open(&queue, options->queue, options->queue_size, &error))
        return failure("%s", error.message);
    int status = options->only_check ? EXIT_SUCCESS : push_from_input(server, &queue, labels);
    queue_close(&queue);
    return status;
}

static int push(const struct options *options, char **operands)
{
    struct sprof_strings labels = {options->labels.items, options->labels.count};
    struct server server;
    struct sprof_error error;
    int status = EXIT_SUCCESS;
    if (!server_open(&server, operands[0], options->timeout_ns, &error) ||
        !sprof_pyroscope_check_labels(labels, &error))
        status = usage_error("push", "%s", error.message);
    else if (options->queue)
        status = push_queued(&server, options, labels);
    else if (!options->only_check)
        status = push_files(&server, options, labels, operands + 1);
    server_close(&server);
    return status;
}

int main(int argc, char **argv)
{
    signal(SIGPIPE, SIG_IGN);
    struct options options = {.timeout_ns = DEFAULT_TIMEOUT_S * SPROF_NS_PER_S,
                              .retries = DEFAULT_RETRIES,
                              .queue_size = DEFAULT_QUEUE_SIZE};
    int status = parse_options(&options, argc, argv);
    if (status == KEEP_GOING)
        status = push(&options, argv + optind);
    sprof_vec_free(&options.labels);
    return status;
}
