/* Turns recordings into request bodies for Grafana Pyroscope's push API. Sends nothing. */
#ifndef SPROF_PYROSCOPE_H
#define SPROF_PYROSCOPE_H

#include "sprof/input.h"

/* Where a body is posted, as application/json, below the server's URL. */
#define SPROF_PYROSCOPE_PATH "/push.v1.PusherService/Push"
#define SPROF_PYROSCOPE_DAY_LABEL "sprof_recorded"

struct sprof_pyroscope_options {
    struct sprof_strings labels; /* each NAME=VALUE */
    /* Takes each body. Returning false stops the rest, with its error. */
    bool (*take_body)(void *context, const char *body, struct sprof_error *error);
    void *context;
};

/* False when the server would refuse the labels. */
bool sprof_pyroscope_check_labels(struct sprof_strings labels, struct sprof_error *error);

/* Makes one body for each event with samples, or several where one would pass the server's default
 * limits. Each is dated a millisecond after the last, from the recording's start. */
bool sprof_pyroscope_bodies(const struct sprof_input *input,
                            const struct sprof_pyroscope_options *options,
                            struct sprof_error *error);

/* A copy of a body that is dated `time_ns`, and has its true day in the label
 * SPROF_PYROSCOPE_DAY_LABEL. The caller frees it. NULL when the body is damaged or memory runs out.
 */
char *sprof_pyroscope_redate(const char *body, uint64_t time_ns);

#endif
