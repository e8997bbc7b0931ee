/* An image is one build of one piece of code, shared by all the processes that map it. */
#ifndef SPROF_PROCESS_IMAGE_H
#define SPROF_PROCESS_IMAGE_H

#include <gelf.h>

#include "decode/record.h"
#include "support/map.h"

struct sprof_image {
    struct sprof_module module;
    /* The unwinder's rules for this code. It sets both, and the image frees one with the other. */
    void *unwind_table;
    void (*free_unwind_table)(void *table);

    /* Private to process/, cache/ and host/. */
    struct sprof_images *owner;
    uint32_t references;
    void *table_slot; /* NULL when no other mapping can find it */
    int open_errno;   /* why the file was out of reach */
    uint32_t catalog_id;
    uint32_t catalog_epoch;
    uint8_t content_hash[SPROF_CONTENT_HASH_SIZE];
    void *headers; /* the module's image, unless that is the vDSO */
    int fd;
    uint64_t opened_size;
    uint64_t opened_modified_ns;
    Elf *elf;
    int32_t opener_tid;                  /* whose root may have its debug file; 0 when not live */
    struct sprof_record *closed_mapping; /* while its file is closed until needed */
    uint64_t start_in_archive;           /* of a member, whose `fd` is a copy */
    uint64_t without_members_to;         /* of an archive: no member starts below this */
};

/* The very file that was mapped, or the vDSO. NULL when that is out of reach or not ELF. Sections
 * are read on demand and not mapped, so a file that shrinks cannot crash the recorder. */
static inline Elf *sprof_image_elf(const struct sprof_image *image)
{
    return image->elf;
}

/* Reads that file afresh, where libelf would keep the bytes. False unless all are there. */
bool sprof_image_read(const struct sprof_image *image, uint64_t file_offset, void *bytes,
                      size_t size);

#endif
