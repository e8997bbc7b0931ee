/* The file that a command writes, and the rules for what it may replace. A regular file is a draft
 * until it is published, and under sudo it belongs to the user who ran that. */
#ifndef SPROF_OUTPUT_H
#define SPROF_OUTPUT_H

#include <stddef.h>

#include "sprof/error.h"
#include "support/draft.h"
#include "support/path_walk.h"

enum sprof_output_kind {
    /* Displaces only a recording, which becomes PATH.old, or an empty file. Locked while open. */
    SPROF_OUTPUT_RECORDING,
    /* Likewise under a name that sprof chose, where no link, FIFO or device is written through. */
    SPROF_OUTPUT_ROTATED,
    /* Replaces any file but a recording. */
    SPROF_OUTPUT_EXPORT
};

/* A zeroed one is closed. */
struct sprof_output {
    enum sprof_output_kind kind;
    char *path;
    struct sprof_path_end end;
    struct sprof_draft file;
    int lock_fd;
    bool is_stream; /* a device, FIFO or descriptor, which is written as it is */
    bool published;
    bool displaced_old;
};

/* "-" is standard output. Close the output whatever the result. */
bool sprof_output_open(struct sprof_output *output, const char *path, enum sprof_output_kind kind,
                       struct sprof_error *error);

bool sprof_output_write(struct sprof_output *output, const void *bytes, size_t size,
                        struct sprof_error *error);

/* Puts the file in place, unless it is there already. It may go on growing. */
bool sprof_output_publish(struct sprof_output *output, struct sprof_error *error);

/* Removes a recording, and puts back the one that it displaced. */
void sprof_output_withdraw(struct sprof_output *output);
void sprof_output_close(struct sprof_output *output);

enum sprof_fate {
    SPROF_FATE_UNTOUCHED,
    SPROF_FATE_MOVED, /* to PATH.old */
    SPROF_FATE_LOST   /* it is PATH.old */
};

/* What a new recording at `path` would do to `file`, under whatever name. */
enum sprof_fate sprof_output_fate_of(const char *path, const char *file);

/* Whether other writes to standard output would end up in what is written to `path`. */
bool sprof_output_is_standard(const char *path);

/* Sets the message for an errno of sprof_walk_path or of a draft, and is false. */
bool sprof_output_cannot_create(const char *path, struct sprof_error *error);

#endif
