/* Finds the very file that a mapping record speaks of, and no other. */
#ifndef SPROF_PROCESS_MAPPED_FILE_H
#define SPROF_PROCESS_MAPPED_FILE_H

#include "process/image.h"
#include "support/archive.h"

/* The machine that an earlier recording was made on. */
struct sprof_origin {
    enum {
        SPROF_HOST_UNKNOWN,
        SPROF_HOST_THIS, /* the same name and kernel release */
        SPROF_HOST_OTHER
    } host;
    bool foreign;         /* of another architecture */
    uint16_t elf_machine; /* EM_NONE when unknown */
    uint64_t kernel_generation;
};

/* Both set the image's file and complete its module's identity, or set its `open_errno`: ESTALE
 * when another file has taken the path. */

/* Through the process's own root, or its handles in /proc when the path has been reused. Last
 * of all by the path on this host, which no link may lead elsewhere. */
void sprof_open_live_file(struct sprof_image *image, const struct sprof_record *record);

/* For a recording made elsewhere or earlier. A file that nothing identifies is taken only if it
 * can be the one; if not, the module is marked as out of reach. `symfs` may be NULL. */
void sprof_open_recorded_file(struct sprof_image *image, const struct sprof_raw_mapping *mapping,
                              const struct sprof_origin *origin, const char *symfs);

/* Likewise, for a member of an archive that is open. */
void sprof_open_member_file(struct sprof_image *image, const struct sprof_image *archive,
                            const struct sprof_member *member);

/* The length of a mapping's path, without the kernel's mark of a deleted file. */
size_t sprof_mapped_path_length(const char *path);

/* True when the image's open file has been written to since it was opened. */
bool sprof_file_was_rewritten(const struct sprof_image *image);

/* Of size 0 when `elf` is NULL or has none. */
struct sprof_build_id sprof_build_id_of_elf(Elf *elf);

#endif
