/* The terminal, through ncurses, which also looks after resizing, Ctrl-Z and fg. */
#ifndef SPROF_PROFILER_TOP_SCREEN_H
#define SPROF_PROFILER_TOP_SCREEN_H

#include <stdio.h>

#include "top/view.h"

enum {
    NO_KEY = -1
};

struct top_screen {
    struct screen *curses;
    FILE *keyboard;
    bool has_colour;
    size_t width; /* when last drawn */
};

/* False when there is no terminal to draw on. Writes nothing to it. */
bool screen_check(struct sprof_error *error);

bool screen_open(struct top_screen *screen, struct sprof_error *error);
void screen_close(struct top_screen *screen);

/* Does not wait. */
int screen_key(void);

/* Scrolls the view as needed. */
void screen_draw(struct top_screen *screen, struct view *view);

#endif
