/* Finds the ids that have a hash, in one cache miss. The project's map takes several, which for
 * stacks and locations came to a third of the recorder's time. The keys stay with the caller. */
#ifndef SPROF_MODEL_ID_INDEX_H
#define SPROF_MODEL_ID_INDEX_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct sprof_id_slot {
    uint32_t hash;
    uint32_t id_plus_one; /* 0: a free slot */
};

/* A zeroed one is empty. */
struct sprof_id_index {
    struct sprof_id_slot *slots;
    size_t slot_count; /* a power of two */
    size_t used;
};

/* Call it before each search. False when memory runs out. */
bool sprof_id_index_make_room(struct sprof_id_index *index);

/* The next slot with this hash, or else the free one where it belongs. `after` is NULL at first. */
static inline struct sprof_id_slot *sprof_id_index_next(const struct sprof_id_index *index,
                                                        uint32_t hash,
                                                        const struct sprof_id_slot *after)
{
    for (size_t at = after ? (size_t)(after - index->slots) + 1 : hash;; at++) {
        struct sprof_id_slot *slot = &index->slots[at & (index->slot_count - 1)];
        if (slot->id_plus_one == 0 || slot->hash == hash)
            return slot;
    }
}

/* Takes the free slot that a search ended at. */
static inline void sprof_id_index_fill(struct sprof_id_index *index, struct sprof_id_slot *slot,
                                       uint32_t hash, uint32_t id)
{
    *slot = (struct sprof_id_slot){hash, id + 1};
    index->used++;
}

void sprof_id_index_warm(const struct sprof_id_index *index);
void sprof_id_index_clear(struct sprof_id_index *index);

#endif
