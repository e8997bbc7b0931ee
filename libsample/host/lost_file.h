/* Learns what it can of a mapped file that is out of reach, as a deleted one is to a plain user. */
#ifndef SPROF_HOST_LOST_FILE_H
#define SPROF_HOST_LOST_FILE_H

#include "process/image.h"

/* Reads the ELF headers from the process's memory. They give the module its build id, and with
 * `use_cache` the image gets the cache's copy of that build, if there is one. */
void sprof_recover_lost_file(struct sprof_image *image, const struct sprof_record *record,
                             bool use_cache);

#endif
