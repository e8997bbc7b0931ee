/* Finds the fullest form of one event that the kernel accepts, by trying forms on sprof itself. */
#ifndef SPROF_EVENT_NEGOTIATE_H
#define SPROF_EVENT_NEGOTIATE_H

#include "event/branch_wish.h"
#include "event/request.h"

struct sprof_negotiator {
    const struct sprof_pmus *pmus;
    const struct sprof_record_options *options;
    struct sprof_branch_wish branches;
    struct sprof_run *run; /* gets a note for each thing given up */
    int branch_refusal;    /* the errno of the last event that opened only without branches */
};

/* Completes a parsed request's attr. 0, or the errno that stood after every fallback. */
int sprof_negotiate(struct sprof_negotiator *negotiator, struct sprof_event_request *request);

/* Likewise for a request that is only counted. It makes no note, and needs no run. */
int sprof_negotiate_counter(struct sprof_negotiator *negotiator,
                            struct sprof_event_request *request);

/* As sprof_system_try, behind the leader that the request may need. */
int sprof_try_request(const struct sprof_system *system, const struct sprof_event_request *request,
                      int cpu);

/* Gives up only newer kernel features, of an attr that is complete. */
int sprof_weaken_until_open(const struct sprof_system *system, struct sprof_event_request *request);

#endif
