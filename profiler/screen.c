#include "screen.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "colour.h"

struct screen measure_screen(void)
{
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0)
        return (struct screen){0};
    const char *type = getenv("TERM");
    return (struct screen){size.ws_col, size.ws_row,
                           !colour_is_declined() && !(type && strcmp(type, "dumb") == 0)};
}
