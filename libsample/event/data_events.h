/* The events whose samples can say which data was touched. */
#ifndef SPROF_EVENT_DATA_EVENTS_H
#define SPROF_EVENT_DATA_EVENTS_H

#include "event/request.h"

#define SPROF_LOAD_LEADER_NAME "mem-loads-aux"

/* What the hardware offers, as -e takes it. */
struct sprof_data_events {
    const char *first;   /* NULL when there is nothing */
    const char *second;  /* may be NULL */
    const char *account; /* for the user: what they sample, or why there are none */
};

struct sprof_data_events sprof_hardware_data_events(const struct sprof_pmus *pmus);

/* Makes a parsed request ask for data, if it is of a kind that can give any. */
void sprof_ask_for_data(const struct sprof_pmus *pmus, struct sprof_event_request *request);

#endif
