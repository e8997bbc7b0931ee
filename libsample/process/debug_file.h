/* Finds a binary's debug files within one root folder, while recording. */
#ifndef SPROF_PROCESS_DEBUG_FILE_H
#define SPROF_PROCESS_DEBUG_FILE_H

#include <limits.h>

#include "process/image.h"

struct sprof_debug_search {
    const char *root;
    struct sprof_build_id build_id; /* without one, the report checks the debuglink's checksum */
    char path[PATH_MAX];            /* this and the rest are of the file found */
    int fd;
    Elf *elf;
};

/* Both take the path of the file that they are given, within the root. */
bool sprof_find_debug_file(struct sprof_debug_search *search, Elf *binary, const char *path);
bool sprof_find_dwz_file(struct sprof_debug_search *search, Elf *debug, const char *path);

/* Fills `search`, and finds only a file with the image's build id. */
bool sprof_find_debug_file_of(struct sprof_debug_search *search, const struct sprof_image *image);

void sprof_debug_search_close(struct sprof_debug_search *search);

#endif
