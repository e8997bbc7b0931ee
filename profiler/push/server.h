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
    uint64_t retry_delay_ns; /* how long to wait after the last SERVER_BUSY */
};

enum server_answer {
    SERVER_TOOK_IT,
    SERVER_BUSY,       /* down, slow or overloaded: try again later */
    SERVER_SHUTS_OUT,  /* refuses the credentials or the address, whatever the body */
    SERVER_REFUSED_IT, /* will never take this body */
};

/* Makes no connection. Close the server whatever the result. */
bool server_open(struct server *server, const char *url, uint64_t timeout_ns,
                 struct sprof_error *error);
void server_close(struct server *server);

enum server_answer server_post(struct server *server, const char *body, struct sprof_error *error);

#endif
