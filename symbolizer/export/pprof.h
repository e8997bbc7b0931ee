/* Encodes a profile, or a part of it, as gzipped pprof. */
#ifndef SPROF_EXPORT_PPROF_H
#define SPROF_EXPORT_PPROF_H

#include "summary/summary.h"

/* An event gives two values: its samples, and their weight. */
struct sprof_pprof_event {
    uint32_t event; /* an index in the profile's events */
    const char *samples_type;
    const char *weight_type;
};

struct sprof_pprof_part {
    const struct sprof_profile *profile;
    const struct sprof_summary *summary;
    const struct sprof_pprof_event *events; /* cells of other events are left out */
    size_t event_count;
    size_t default_event; /* an index in `events` */
    size_t first_cell;
    size_t end_cell;
    bool labels_threads;
    uint64_t stand_in_ns; /* the time of a profile that has none; may be 0 */
    uint64_t delay_ns;    /* added to the profile's time, if it has one */
};

struct sprof_pprof_bytes {
    void *gzipped; /* the caller frees it */
    size_t size;
    size_t plain_size;
    size_t sample_count;
};

/* False when memory runs out. */
bool sprof_pprof_encode(const struct sprof_pprof_part *part, struct sprof_pprof_bytes *bytes);

/* Gives encoded bytes another time, and returns the old one in `*time_ns`. False when they are
 * damaged or memory runs out. The caller frees `bytes->gzipped` either way. */
bool sprof_pprof_swap_time(struct sprof_pprof_bytes *bytes, int64_t *time_ns);

#endif
