#include "screen.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

struct screen measure_screen(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        return (struct screen){0};
    const char *no_colour = getenv("NO_COLOR");
    const char *type = getenv("TERM");
    return (struct screen){size.ws_col, size.ws_row,
                           !(no_colour && *no_colour) && !(type && strcmp(type, "dumb") == 0)};
}
