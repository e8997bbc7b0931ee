/* Decides whether and how a request may go to a URL. Looks nothing up, and connects nowhere. */
#ifndef SPROF_PROFILER_PUSH_ROUTE_H
#define SPROF_PROFILER_PUSH_ROUTE_H

#include <stdbool.h>

#include "sprof/error.h"

struct route_request {
    const char *url;
    bool has_credentials;
    bool allows_plain_http;
};

enum route {
    ROUTE_REFUSED,
    ROUTE_ANY,    /* a proxy may carry it */
    ROUTE_DIRECT, /* safe only while it stays on this machine */
};

enum route choose_route(struct route_request request, struct sprof_error *error);

#endif
