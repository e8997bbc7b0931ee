/* What standard output can show. */
#ifndef SPROF_PROFILER_SCREEN_H
#define SPROF_PROFILER_SCREEN_H

#include <stdbool.h>
#include <stddef.h>

struct screen {
    size_t width;
    size_t height;
    bool colour;
};

/* Zeroed when it is no terminal. */
struct screen measure_screen(void);

#endif
