#include "analysis/states.h"

const char *const sprof_state_names[] = {"running", "runnable", "lock",  "disk", "network",
                                         "sleep",   "child",    "other", NULL};

enum sprof_thread_state sprof_state_of(const struct sprof_catalog *catalog, uint32_t attributes)
{
    uint64_t state = sprof_catalog_attributes(catalog, attributes)->values[SPROF_ATTRIBUTE_STATE];
    return state == SPROF_STATE_NONE ? SPROF_STATE_RUNNING : (enum sprof_thread_state)state;
}

uint32_t sprof_wall_event(const struct sprof_profile *profile)
{
    for (uint32_t event = 0; event < profile->events.count; event++)
        if (sprof_profile_unit(profile, event) == SPROF_UNIT_WALL_NS)
            return event;
    return SPROF_NO_ID;
}

uint64_t sprof_sample_length_ns(const struct sprof_catalog *catalog,
                                const struct sprof_sample *sample)
{
    const struct sprof_attributes *set = sprof_catalog_attributes(catalog, sample->attributes);
    return set->values[SPROF_ATTRIBUTE_STATE] != SPROF_STATE_NONE ? sample->weight : 0;
}

bool sprof_clip_sample(const struct sprof_catalog *catalog, const struct sprof_time_window *window,
                       struct sprof_sample *sample)
{
    uint64_t length_ns = sprof_sample_length_ns(catalog, sample);
    if (length_ns == 0)
        return sprof_time_window_holds(window, sample->time_ns);
    uint64_t from_ns = sprof_time_window_start(window);
    uint64_t end_ns = SPROF_MIN(sample->time_ns, sprof_time_window_end(window));
    uint64_t late_ns = sample->time_ns - end_ns;
    if (late_ns >= length_ns || (from_ns > 0 && end_ns <= from_ns))
        return false;
    sample->weight = length_ns - late_ns;
    if (from_ns > 0)
        sample->weight = SPROF_MIN(sample->weight, end_ns - from_ns);
    sample->time_ns = end_ns;
    return true;
}

struct sprof_piece sprof_pieces_of(const struct sprof_catalog *catalog,
                                   const struct sprof_sample *sample, uint64_t earliest_ns)
{
    return (struct sprof_piece){.weight = sample->weight,
                                .earliest_ns = earliest_ns,
                                .rest_end_ns = sample->time_ns,
                                .rest_ns = sprof_sample_length_ns(catalog, sample)};
}

bool sprof_next_piece(struct sprof_piece *piece, uint64_t step_ns)
{
    if (piece->has_begun && piece->rest_ns == 0)
        return false;
    uint64_t part = piece->weight;
    piece->time_ns = piece->rest_end_ns;
    if (piece->rest_ns > 0) {
        piece->time_ns -= piece->time_ns > 0;
        piece->time_ns -= piece->time_ns % step_ns;
        part = piece->time_ns > piece->earliest_ns
                   ? SPROF_MIN(piece->rest_ns, piece->rest_end_ns - piece->time_ns)
                   : piece->rest_ns;
        piece->rest_end_ns = piece->time_ns;
        piece->rest_ns -= part;
    }
    piece->cost =
        (struct sprof_cost){!piece->has_begun, part, (double)part * (double)piece->weight};
    piece->has_begun = true;
    return true;
}
