/* Fetches files from the servers in DEBUGINFOD_URLS, and does nothing while that is unset. */
#ifndef SPROF_RESOLVE_DEBUGINFOD_H
#define SPROF_RESOLVE_DEBUGINFOD_H

#include "resolve/finder.h"
#include "resolve/object.h"

enum sprof_download {
    SPROF_DOWNLOAD_BINARY,
    SPROF_DOWNLOAD_DEBUG_FILE
};

/* Opens what a server gave, for the caller to check. A failure goes to the search's findings. */
bool sprof_download(const struct sprof_search *search, enum sprof_download kind,
                    const struct sprof_build_id *build_id, struct sprof_object *object);

#endif
