#include "model/id_index.h"

#include "support/vec.h"
#include "support/warm.h"

enum {
    FIRST_SLOT_COUNT = 256
};

bool sprof_id_index_make_room(struct sprof_id_index *index)
{
    if (index->used < index->slot_count / 4 * 3)
        return true;
    size_t slot_count = SPROF_MAX(2 * index->slot_count, FIRST_SLOT_COUNT);
    struct sprof_id_slot *slots = calloc(slot_count, sizeof(*slots));
    if (!slots)
        return false;
    for (size_t i = 0; i < index->slot_count; i++) {
        if (index->slots[i].id_plus_one == 0)
            continue;
        size_t at = index->slots[i].hash & (slot_count - 1);
        while (slots[at].id_plus_one != 0)
            at = (at + 1) & (slot_count - 1);
        slots[at] = index->slots[i];
    }
    free(index->slots);
    index->slots = slots;
    index->slot_count = slot_count;
    return true;
}

void sprof_id_index_warm(const struct sprof_id_index *index)
{
    sprof_warm(index->slots, index->slot_count * sizeof(*index->slots));
}

void sprof_id_index_clear(struct sprof_id_index *index)
{
    free(index->slots);
    *index = (struct sprof_id_index){0};
}
