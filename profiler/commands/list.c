#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "message.h"
#include "sprof/entries.h"
#include "sprof/machine.h"
#include "sprof/recorder.h"

#define ROW "%-32s %-10s %-5s %s\n"

static const char usage[] =
    "Usage: sprof list [PATTERN]\n\n"
    "Lists this machine's events, and tries each to see whether this user can sample it.\n"
    "PATTERN is part of a name, a wildcard for a whole one, or a source such as software.\n"
    "Without it, cache and vendor events that do not open are left out.\n"
    "A whole uprobe:BINARY:FUNCTION is looked up, and not set.\n\n"
    "Examples:\n"
    "  sprof list\n"
    "  sprof list miss\n"
    "  sprof list 'L1-*'\n"
    "  sprof list 'sched:*'\n";

struct listing {
    const char *pattern;
    size_t shown;
    size_t refused;
    struct sprof_error first_refusal;
};

static void print_event(void *context, const struct sprof_listed_event *event)
{
    struct listing *listing = context;
    if (event->refusal && listing->refused++ == 0)
        sprof_error_set(&listing->first_refusal, "%s", event->refusal);
    bool is_common =
        strcmp(event->source, "hardware") == 0 || strcmp(event->source, "software") == 0 ||
        strcmp(event->source, "uprobe") == 0 || strcmp(event->source, "tracepoint") == 0;
    if (event->refusal && !listing->pattern && !is_common)
        return;
    if (listing->shown++ == 0)
        printf(ROW, "EVENT", "SOURCE", "OPENS", "DESCRIPTION");
    printf(ROW, event->name, event->source, event->refusal ? "no" : "yes", event->description);
}

static void list_probe(struct listing *listing)
{
    struct sprof_run notes = {0};
    struct sprof_error refusal;
    bool can = sprof_can_probe(listing->pattern,
                               (struct sprof_record_options){.find_entries = sprof_find_entries},
                               &notes, &refusal);
    print_event(listing,
                &(struct sprof_listed_event){listing->pattern, "uprobe", "Calls of that function",
                                             can ? NULL : refusal.message});
    fflush(stdout);
    for (uint32_t i = 0; i < notes.note_count; i++)
        notice("%s", notes.notes[i]);
    sprof_run_clear(&notes);
}

static bool names_probe(const char *pattern)
{
    size_t length = strlen(SPROF_PROBE_PREFIX);
    return pattern && strncmp(pattern, SPROF_PROBE_PREFIX, length) == 0 &&
           strchr(pattern + length, ':') && strcmp(pattern, SPROF_PROBE_FORM) != 0;
}

static int run(int argc, char **argv)
{
    static const struct option options[] = {{"help", no_argument, NULL, 'h'}, {0}};
    int option = getopt_long(argc, argv, ":h", options, NULL);
    if (option == 'h') {
        fputs(usage, stdout);
        return EXIT_SUCCESS;
    }
    if (option != -1)
        return option_error("list", option, argv);
    if (argc - optind > 1)
        return usage_error("list", "give one pattern, in quotes if it has wildcards");

    struct listing listing = {.pattern = argv[optind]};
    if (names_probe(listing.pattern))
        list_probe(&listing);
    else
        sprof_list_events(listing.pattern, print_event, &listing);
    fflush(stdout);
    if (listing.shown == 0)
        return failure("no event matches \"%s\"; sprof list alone shows all", listing.pattern);
    if (listing.refused == 1)
        notice("%s", listing.first_refusal.message);
    else if (listing.refused > 1)
        notice("%zu events do not open; for one, %s", listing.refused,
               listing.first_refusal.message);
    return EXIT_SUCCESS;
}

const struct command list_command = {"list", "list the events that this machine can sample", run};
