/* Makes images from mapping records, one for each build of a file. */
#ifndef SPROF_PROCESS_IMAGES_H
#define SPROF_PROCESS_IMAGES_H

#include "process/host.h"

/* Images that nothing maps are kept up to this many, for the next run of the same program. */
#define SPROF_RECENT_IMAGES 64

/* An open file takes a descriptor and some kilobytes. Past this many images, only those that
 * samples reach have theirs open. */
#define SPROF_OPEN_IMAGES 1024

/* Set the first field and zero the rest. */
struct sprof_images {
    struct sprof_host *host;
    struct sprof_map by_identity;
    struct sprof_image *recent[SPROF_RECENT_IMAGES];
    size_t next_recent;
};

/* Both return a reference for the caller to release, or NULL when memory runs out. */

/* `birth` tells this life of the process from any other, for the sake of its JIT code. */
struct sprof_image *sprof_image_of_mapping(struct sprof_images *images,
                                           const struct sprof_record *record, uint64_t birth);
struct sprof_image *sprof_image_without_file(struct sprof_images *images,
                                             enum sprof_module_kind kind, const char *name,
                                             uint64_t generation);

/* Among very many images, the file of a new one is closed until this is called. */
void sprof_image_reopen(struct sprof_image *image);

static inline bool sprof_image_is_elf(const struct sprof_image *image)
{
    return image->elf || image->closed_mapping;
}

void sprof_image_retain(struct sprof_image *image);

/* `image` may be NULL. */
void sprof_image_release(struct sprof_image *image);

/* Adds the image's module to the catalog when first asked. SPROF_NO_ID when memory runs out. */
uint32_t sprof_image_module(struct sprof_image *image, struct sprof_catalog *catalog);

/* Attaches it now if the catalog has the module, and again whenever the module is added anew.
 * False when memory runs out. */
bool sprof_image_set_content_hash(struct sprof_image *image,
                                  const uint8_t hash[SPROF_CONTENT_HASH_SIZE],
                                  struct sprof_catalog *catalog);

/* Call it after every other reference has been released. */
void sprof_images_clear(struct sprof_images *images);

#endif
