/* The kernel reports neither munmap nor mremap, so a block that realloc has moved would be unknown,
 * or pass for the file that was there before. Looks at the real mappings correct the data map. */
#ifndef SPROF_PROCESS_DATA_LOOK_H
#define SPROF_PROCESS_DATA_LOOK_H

#include "process/data_map.h"

/* Starts zeroed. */
struct sprof_data_look {
    struct sprof_process seen; /* newer than the records in hand, so it waits for them; or empty */
    uint64_t start_ns;         /* it shows some moment between these two */
    uint64_t end_ns;
    uint64_t due_ns; /* of the next; 0 before the first */
};

/* These three are false when memory runs out. */

/* Takes a new look, if one is due by `time_ns`. */
bool sprof_data_look_renew(struct sprof_data_look *look, struct sprof_images *names, int32_t tid,
                           uint64_t time_ns);

/* Adds an announced mapping to a look that may have missed it. */
bool sprof_data_look_add(struct sprof_data_look *look, struct sprof_images *names,
                         const struct sprof_record *record);

/* Corrects `map` once the records have caught up with the look. Call it before each is applied. */
bool sprof_data_look_settle(struct sprof_data_look *look, struct sprof_process *map,
                            struct sprof_images *names, uint64_t time_ns);

#endif
