/* The kernel reports neither munmap nor mremap, so a block that realloc has moved would be unknown,
 * or pass for the file that was there before. Looks at the real mappings correct the data map. */
#ifndef SPROF_PROCESS_DATA_LOOK_H
#define SPROF_PROCESS_DATA_LOOK_H

#include "process/data_map.h"

/* Starts zeroed. */
struct sprof_data_look {
    struct sprof_process seen; /* empty when the process could not be read */
    bool is_ahead;             /* `seen` is newer than the records in hand, and waits for them */
    bool has_blocks;           /* the process has had some that realloc can move */
    bool has_moved_one;        /* a sample was in memory that was never announced */
    uint64_t last_file_ns;     /* when a file was last announced; 0 for a scan */
    uint64_t start_ns;         /* it shows some moment between these two */
    uint64_t end_ns;           /* 0 before the first */
    uint64_t paid_ns;          /* when the looks so far have been made up for */
};

void sprof_data_look_clear(struct sprof_data_look *look);

/* These three are false when memory runs out. */

/* Takes a new look, if one is due by `time_ns`. One to confirm a file is due sooner. */
bool sprof_data_look_renew(struct sprof_data_look *look, struct sprof_images *names, int32_t tid,
                           uint64_t time_ns, bool is_for_file);

/* Adds an announced mapping to `map`, and to a look that may have missed it. */
bool sprof_data_look_add(struct sprof_data_look *look, struct sprof_process *map,
                         struct sprof_images *names, const struct sprof_record *record);

/* Corrects `map` once the records have caught up with the look. Call it before each is applied. */
bool sprof_data_look_settle(struct sprof_data_look *look, struct sprof_process *map,
                            struct sprof_images *names, uint64_t time_ns);

/* What an address was in at that time, by `map` and the look together. */
struct sprof_region sprof_data_look_region(const struct sprof_data_look *look,
                                           const struct sprof_process *map, uint64_t runtime_addr,
                                           uint64_t time_ns);

#endif
