/* Where separate debug files lie by convention, likeliest first. The recorder looks there within a
 * target's root, and a report among its own folders. */
#ifndef SPROF_SUPPORT_DEBUG_PLACES_H
#define SPROF_SUPPORT_DEBUG_PLACES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sprof_debug_places {
    /* Both return true to end the search. The second takes a path to put after a debug folder. */
    bool (*try_path)(void *context, const char *path);
    bool (*try_in_debug_dirs)(void *context, const char *path);
    void *context;

    const uint8_t *build_id; /* of the file that is sought */
    size_t build_id_size;
    const char *link;           /* its name in the file that refers to it, or NULL */
    const char *referrers[2];   /* paths of that file; either may be NULL */
    const char *installed_path; /* of the binary, where it ran */
};

/* Both are true when a try ended the search. The second is for a dwz file, and needs the link. */
bool sprof_seek_debug_file(const struct sprof_debug_places *places);
bool sprof_seek_dwz_file(const struct sprof_debug_places *places);

#endif
