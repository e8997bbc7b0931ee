#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "commands.h"
#include "message.h"
#include "self_test/self_test.h"
#include "self_test/workload.h"
#include "sprof/machine.h"
#include "support/units.h"

#define ROW "%-18s %-8s %s%s\n"

enum {
    OPTION_SELF_TEST = 256,
    OPTION_WORKLOAD
};

static const char usage[] =
    "Usage: sprof doctor [--self-test]\n\n"
    "Says what sprof can do on this machine for this user, and how to get the rest.\n"
    "Fails if nothing can be sampled.\n\n"
    "      --self-test   profile a built-in workload whose hot spots are known, and print pass,\n"
    "                    fail or unavailable for each event; fails if one fails or none passes\n\n"
    "Examples:\n"
    "  sprof doctor\n"
    "  sprof doctor --self-test\n";

static void print_finding(void *context, const struct sprof_finding *finding)
{
    (void)context;
    static const char *const words[] = {[SPROF_HEALTH_OK] = "ok",
                                        [SPROF_HEALTH_LIMITED] = "limited",
                                        [SPROF_HEALTH_MISSING] = "missing"};
    printf(ROW, finding->topic, words[finding->health], "", finding->detail);
    if (finding->remedy)
        printf(ROW, "", "", "remedy: ", finding->remedy);
}

static int run_workload(const char *size_text)
{
    uint64_t size;
    if (!sprof_parse_size(size_text, &size))
        return usage_error("doctor", "the workload needs a size of memory, not \"%s\"", size_text);
    return self_test_workload(size) ? EXIT_SUCCESS : failure("out of memory");
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {
        {"self-test", no_argument, NULL, OPTION_SELF_TEST},
        {WORKLOAD_OPTION, required_argument, NULL, OPTION_WORKLOAD},
        {"help", no_argument, NULL, 'h'},
        {0}};
    bool self_test = false;
    for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) != -1;) {
        if (option == 'h') {
            fputs(usage, stdout);
            return EXIT_SUCCESS;
        }
        if (option == OPTION_WORKLOAD)
            return run_workload(optarg);
        if (option != OPTION_SELF_TEST)
            return option_error("doctor", option, argv);
        self_test = true;
    }
    if (optind < argc)
        return usage_error("doctor", "doctor takes no argument such as \"%s\"", argv[optind]);
    bool healthy = self_test ? run_self_test() : sprof_diagnose(print_finding, NULL);
    return healthy ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command doctor_command = {"doctor", "check what works on this machine", run};
