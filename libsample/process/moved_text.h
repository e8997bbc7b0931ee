/* To get huge pages, a program may replace its text in place with a copy in anonymous memory. That
 * looks just like generated code where a library once was, so a page counts as the file's only
 * after its bytes have been compared. */
#ifndef SPROF_PROCESS_MOVED_TEXT_H
#define SPROF_PROCESS_MOVED_TEXT_H

#include "process/host.h"
#include "process/process.h"

/* Where a file's code would be, had it not been covered. */
struct sprof_covered_text {
    struct sprof_mapping mapping;
    uint32_t checks;
    uint64_t checked_to; /* in the check that is under way */
    uint64_t due_ns;
};

/* A zeroed one is empty. */
struct sprof_moved_text {
    SPROF_VEC(struct sprof_covered_text) unproved;
};

/* Whether any code in the range has no ELF file behind it. */
bool sprof_has_cover(const struct sprof_process *process, uint64_t start, uint64_t end);

/* The others that return a bool give false when memory runs out. */

/* Call it before `cover` is mapped. */
bool sprof_moved_text_note_cover(struct sprof_moved_text *moved,
                                 const struct sprof_process *process,
                                 const struct sprof_mapping *cover);

/* For a cover that was there first. `part` maps any segment of a file, which tells where its code
 * was loaded. */
bool sprof_moved_text_note_neighbour(struct sprof_moved_text *moved,
                                     const struct sprof_mapping *part, uint64_t cover_start,
                                     uint64_t cover_end);

bool sprof_moved_text_inherit(struct sprof_moved_text *child,
                              const struct sprof_moved_text *parent);

/* For a sample of the thread `tid`. Gives the pages that match back to their file. */
bool sprof_moved_text_check(struct sprof_moved_text *moved, struct sprof_process *process,
                            struct sprof_host *host, int32_t tid, uint64_t time_ns);

void sprof_moved_text_clear(struct sprof_moved_text *moved);

#endif
