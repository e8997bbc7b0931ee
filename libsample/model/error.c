#include "sprof/error.h"

#include <stdarg.h>
#include <stdio.h>

void sprof_error_set(struct sprof_error *error, const char *format, ...)
{
    /* Built aside, because an argument may be the present message. */
    struct sprof_error next;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(next.message, sizeof(next.message), format, arguments);
    va_end(arguments);
    *error = next;
}
