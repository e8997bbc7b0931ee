/* The file that a recording goes to. A regular one stays under a temporary name until its first
 * write, so that a recording which never starts displaces nothing. */
#ifndef SPROF_STORE_OUTPUT_H
#define SPROF_STORE_OUTPUT_H

#include <stddef.h>

#include "sprof/error.h"

struct sprof_output {
    int fd;
    char *path;
    char *old_path;
    char *temporary_path; /* NULL once published, and for a stream */
    bool published;
    bool displaced_old;
};

/* Close the output whatever the result. */
bool sprof_output_open(struct sprof_output *output, const char *path, struct sprof_error *error);

/* Likewise, for a name that sprof chose: a FIFO or device that lies there is never written to. */
bool sprof_output_open_regular(struct sprof_output *output, const char *path,
                               struct sprof_error *error);

bool sprof_output_write(struct sprof_output *output, const void *bytes, size_t size,
                        struct sprof_error *error);

/* Removes the file, and puts back the one that it displaced. */
void sprof_output_withdraw(struct sprof_output *output);
void sprof_output_close(struct sprof_output *output);

#endif
