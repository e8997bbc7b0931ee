/* Events as the user asks for them: NAME[/TERM,.../][:MODES], in lists with commas. */
#ifndef SPROF_EVENT_REQUEST_H
#define SPROF_EVENT_REQUEST_H

#include <linux/perf_event.h>

#include "sprof/error.h"
#include "support/vec.h"

#define SPROF_MAX_EVENT_NAME 256

struct sprof_event_request {
    char name[SPROF_MAX_EVENT_NAME]; /* as typed */
    /* Parsing sets the encoding, the excluded modes and the event's own rate, if it has one. */
    struct perf_event_attr attr;
    bool insists_on_kernel;
};

typedef SPROF_VEC(struct sprof_event_request) sprof_event_requests;

/* Appends to `requests`, which the caller frees whatever the result. */
bool sprof_parse_events(const char *list, sprof_event_requests *requests,
                        struct sprof_error *error);

#endif
