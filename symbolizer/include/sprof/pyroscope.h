/* Turns recordings into request bodies for Grafana Pyroscope's push API. Sends nothing. */
#ifndef SPROF_PYROSCOPE_H
#define SPROF_PYROSCOPE_H

#include "sprof/input.h"

/* Where a body is posted, as application/json, below the server's URL. */
#define SPROF_PYROSCOPE_PATH "/push.v1.PusherService/Push"

struct sprof_pyroscope_options {
    size_t size;                 /* sizeof(struct sprof_pyroscope_options) */
    struct sprof_strings labels; /* each NAME=VALUE */
    /* Takes each body. Returning false stops the rest, with its error. */
    bool (*take_body)(void *context, const char *body, struct sprof_error *error);
    void *context;
};

/* False when the server would refuse the labels. */
bool sprof_pyroscope_check_labels(struct sprof_strings labels, struct sprof_error *error);

/* Makes one body for each event with samples, or several where one would pass the server's default
 * limits. */
bool sprof_pyroscope_bodies(const struct sprof_input *input,
                            const struct sprof_pyroscope_options *options,
                            struct sprof_error *error);

#endif
