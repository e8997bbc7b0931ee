/* A sample that read its group's counters stands for what each has counted since the last one. */
#ifndef SPROF_DECODE_GROUP_H
#define SPROF_DECODE_GROUP_H

#include "decode/record.h"
#include "sprof/error.h"
#include "support/map.h"

/* Zeroed, it is ready. */
struct sprof_group_reader {
    struct sprof_map last_counts;
};

/* Takes one member's sample, and the kernel's id of its event. The weight may be 0. */
typedef bool sprof_member_taker(void *context, const struct sprof_record *sample, uint64_t id,
                                struct sprof_error *error);

bool sprof_is_group_sample(const struct sprof_layout *layout, const struct sprof_record *sample);

/* Hands over a sample for each member. With `is_inherited` each thread has counts of its own. */
bool sprof_group_split(struct sprof_group_reader *reader, const struct sprof_layout *layout,
                       bool is_inherited, struct sprof_record sample, sprof_member_taker *take,
                       void *context, struct sprof_error *error);

void sprof_group_reader_clear(struct sprof_group_reader *reader);

#endif
