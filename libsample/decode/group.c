#include "decode/group.h"

bool sprof_is_group_sample(const struct sprof_layout *layout, const struct sprof_record *sample)
{
    return sample->sample.read_values && (layout->read_format & PERF_FORMAT_ID);
}

bool sprof_group_split(struct sprof_group_reader *reader, const struct sprof_layout *layout,
                       bool is_inherited, struct sprof_record sample, sprof_member_taker *take,
                       void *context, struct sprof_error *error)
{
    struct sprof_raw_sample *raw = &sample.sample;
    reader->last_counts.value_size = sizeof(uint64_t);
    struct sprof_reading reading;
    for (size_t i = 0; sprof_reading_at(layout, raw, i, &reading); i++) {
        const uint64_t key[] = {reading.id, is_inherited ? (uint64_t)sample.tid : 0};
        uint64_t *last = sprof_map_put(&reader->last_counts, key, sizeof(key), NULL);
        if (!last)
            return sprof_out_of_memory(error);
        /* A count that goes back is a new thread's, under an old thread's id. */
        raw->period = reading.value >= *last ? reading.value - *last : reading.value;
        *last = reading.value;
        if (!take(context, &sample, reading.id, error))
            return false;
        if (!raw->branches_are_callers)
            raw->branch_count = 0; /* history counts once */
    }
    return true;
}

void sprof_group_reader_clear(struct sprof_group_reader *reader)
{
    sprof_map_clear(&reader->last_counts);
}
