/* Posts request bodies to a Pyroscope server, with credentials from the environment. */
#ifndef SPROF_PROFILER_PUSH_SERVER_H
#define SPROF_PROFILER_PUSH_SERVER_H

#include <curl/curl.h>
#include <stdatomic.h>
#include <stdint.h>

#include "sprof/error.h"

struct server {
    const char *url;
    CURL *curl;
    struct curl_slist *headers;
    /* On CLOCK_MONOTONIC; 0: none. Another thread may set it to end a request. */
    atomic_uint_fast64_t deadline_ns;
    uint64_t retry_delay_ns; /* how long to wait before another try */
    /* The last body that was too old, and what was sent for it. A second try must send the same,
     * or a profile whose answer got lost would count twice. */
    char *late_body;
    char *redated_body;
    uint64_t redated_ns;
};

enum server_answer {
    SERVER_TOOK_IT,
    SERVER_BUSY,       /* down, slow or overloaded: try again later */
    SERVER_LIMITS_IT,  /* past a rate limit: try again later, though a large body may never pass */
    SERVER_SHUTS_OUT,  /* refuses the credentials or the address, whatever the body */
    SERVER_REFUSED_IT, /* will never take this body */
};

/* Makes no connection. Close the server whatever the result. */
bool server_open(struct server *server, const char *url, uint64_t timeout_ns,
                 struct sprof_error *error);
void server_close(struct server *server);

/* A body whose time the server refuses is sent with the present time, with a notice. */
enum server_answer server_post(struct server *server, const char *body, struct sprof_error *error);

#endif
