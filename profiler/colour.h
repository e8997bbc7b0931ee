#ifndef SPROF_PROFILER_COLOUR_H
#define SPROF_PROFILER_COLOUR_H

#include <stdbool.h>
#include <stdlib.h>

static inline bool colour_is_declined(void)
{
    const char *no_colour = getenv("NO_COLOR");
    return no_colour && *no_colour;
}

#endif
