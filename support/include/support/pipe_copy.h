/* Makes a pipe's content readable more than once. */
#ifndef SPROF_SUPPORT_PIPE_COPY_H
#define SPROF_SUPPORT_PIPE_COPY_H

#include <stdio.h>

#include "support/temporary.h"

/* Takes sprof_temporary_folder(), and errno. */
#define SPROF_PIPE_COPY_FAILURE "cannot keep a copy in %s: %m. Set TMPDIR, or name the file"

/* A nameless file that holds `head` and then the rest of `source`, positioned at its end. The
 * caller closes it. NULL on failure, with errno set. */
FILE *sprof_pipe_copy(const void *head, size_t head_size, FILE *source);

/* An empty file in the temporary folder, which goes when it is closed. NULL with errno set. */
FILE *sprof_open_nameless_file(void);

#endif
