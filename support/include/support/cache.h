/* The user's private cache: sprof/ in XDG_CACHE_HOME, or in ~/.cache. */
#ifndef SPROF_SUPPORT_CACHE_H
#define SPROF_SUPPORT_CACHE_H

#include <stdbool.h>

/* Its path, for the caller to free. NULL when it is absent, or is not this user's alone, as under
 * sudo with the caller's HOME. */
char *sprof_cache_folder(bool create);

#endif
