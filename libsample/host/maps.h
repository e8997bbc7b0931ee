/* A process's list of mappings in /proc. */
#ifndef SPROF_HOST_MAPS_H
#define SPROF_HOST_MAPS_H

#include "decode/record.h"

struct sprof_maps_line {
    struct sprof_raw_mapping mapping; /* its path is in the text */
    bool is_readable;
    bool is_writable;
    bool is_private;
};

/* The text, for the caller to free; or NULL with errno set. A main thread that has exited shows no
 * mappings. It waits while the process changes its mappings, which may be for ever. */
char *sprof_maps_read(int32_t tid);

/* Takes the next line off the text, which it changes. False at the end, or when that is NULL. */
bool sprof_maps_next(char **text, struct sprof_maps_line *line);

#endif
