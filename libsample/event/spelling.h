/* Cuts lists of events into events, and an event into its parts. */
#ifndef SPROF_EVENT_SPELLING_H
#define SPROF_EVENT_SPELLING_H

#include "event/names.h"
#include "sprof/error.h"

enum {
    SPROF_MAX_PRECISION = 3
};

struct sprof_spelling {
    char head[SPROF_MAX_EVENT_NAME]; /* the name or the PMU, with libpfm4's masks and modifiers */
    char terms[SPROF_MAX_EVENT_NAME];
    bool is_probe; /* and the head is BINARY:FUNCTION */
    bool user;
    bool kernel;
    unsigned precision;
};

enum sprof_grouping {
    SPROF_ALONE,
    SPROF_OPENS_GROUP,
    SPROF_JOINS_GROUP
};

struct sprof_event_taker {
    void *context;
    bool (*take)(void *context, const char *text, enum sprof_grouping grouping);
};

/* A group's members come one by one, each with the group's modifiers added to its text. */
bool sprof_split_event_list(const char *list, struct sprof_event_taker taker,
                            struct sprof_error *error);

/* `spelling` starts zeroed. */
bool sprof_split_event(const char *name, struct sprof_spelling *spelling,
                       struct sprof_error *error);

/* As strsep, but text in single quotes holds no separator. */
char *sprof_next_field(char **rest, const char *separators);

bool sprof_asks_for_leader_sampling(const char *modifiers);

/* Always false. */
bool sprof_refuse_modifier(const char *modifiers, const char *name, struct sprof_error *error);

#endif
