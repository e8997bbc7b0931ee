#include "commands.h"
#include "pusher.h"

static int run_push(int argc, char **argv)
{
    (void)argc;
    return pusher_exec(argv);
}

const struct command push_command = {"push", "send recordings to a Grafana Pyroscope server",
                                     run_push};
