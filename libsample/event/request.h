/* Events as the user asks for them: NAME[/TERM,.../][:MODIFIERS] or PMU/TERM,.../[MODIFIERS], in
 * lists with commas, which may hold groups in braces. A NAME may be SUBSYSTEM:TRACEPOINT or
 * uprobe:BINARY:FUNCTION. */
#ifndef SPROF_EVENT_REQUEST_H
#define SPROF_EVENT_REQUEST_H

#include "event/names.h"
#include "event/pmus.h"
#include "sprof/error.h"

/* On a hybrid CPU, one event becomes adjacent requests of one name, one for each type of core. */
struct sprof_event_request {
    char name[SPROF_MAX_EVENT_NAME]; /* as typed */
    /* Parsing sets the encoding, modes and precision, and the event's own rate, if it has one. */
    struct perf_event_attr attr;
    const struct sprof_pmu *core; /* NULL when it is for every CPU */
    bool insists_on_kernel;
    bool count_only;
    bool was_grouped;
    bool is_probe;
    char probed_place[SPROF_MAX_EVENT_NAME]; /* BINARY:FUNCTION */
    bool was_denied_kernel;
    bool wants_data;
    bool needs_precision;   /* it has no data without */
    uint64_t leader_config; /* of an event that must lead its group for it to have data; or 0 */
    bool shuns_kernel_copy; /* it comes too often for stack copies of full size */
    /* For counting. Requests of one group and type of core are on the counters together. */
    uint32_t group; /* 0 for none */
    int refusal;    /* the errno of one that cannot be counted, or 0 */
    /* sprof chose the event's fixed period, or added it as a mere counter. So capture may vary the
     * period, and run the event in bursts. Never set for a period that the user gave. */
    bool is_paced;
    uint64_t rate_hz; /* the samples expected in a second of CPU time */
};

typedef SPROF_VEC(struct sprof_event_request) sprof_event_requests;

/* Appends to `requests`, which the caller frees whatever the result. They point into `pmus`. */
bool sprof_parse_events(const struct sprof_pmus *pmus, const char *list,
                        sprof_event_requests *requests, struct sprof_error *error);

/* How many requests from `first` on are one event. */
size_t sprof_event_part_count(const sprof_event_requests *requests, size_t first);

/* A CPU on which it can be tried, or SPROF_ANY_CPU. */
int sprof_request_trial_cpu(const struct sprof_event_request *request);

bool sprof_request_covers(const struct sprof_event_request *request, int cpu);
bool sprof_request_can_have_history(const struct sprof_event_request *request);

#endif
