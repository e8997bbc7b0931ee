/* Whether a symbol is the function that a user named. */
#ifndef SPROF_ENTRIES_MATCHING_H
#define SPROF_ENTRIES_MATCHING_H

#include <stdbool.h>

/* In rising order. */
enum sprof_fit {
    SPROF_FIT_NONE,
    SPROF_FIT_INSIDE,   /* in any letter case; only good for a suggestion */
    SPROF_FIT_UNSCOPED, /* it lacks some namespaces */
    SPROF_FIT_NAME,     /* it lacks the parameters or template arguments */
    SPROF_FIT_WHOLE,
};

/* A clone fits as its function does. */
enum sprof_fit sprof_fit_of_symbol(const char *symbol, const char *typed);

#endif
