#include "support/vec.h"

#include <string.h>

enum {
    FIRST_CAPACITY = 8
};

bool sprof_vec_grow(void *items_address, size_t *capacity, size_t wanted, size_t item_size)
{
    size_t grown = SPROF_MAX(wanted, *capacity + *capacity / 2 + FIRST_CAPACITY);
    void *items;
    memcpy(&items, items_address, sizeof(items));
    items = reallocarray(items, grown, item_size);
    if (!items)
        return false;
    memcpy(items_address, &items, sizeof(items));
    *capacity = grown;
    return true;
}

bool sprof_vec_set_count(void *items_address, size_t *count, size_t *capacity, size_t wanted,
                         size_t item_size)
{
    if (wanted > *capacity && !sprof_vec_grow(items_address, capacity, wanted, item_size))
        return false;
    if (wanted > *count) {
        char *items;
        memcpy(&items, items_address, sizeof(items));
        memset(items + *count * item_size, 0, (wanted - *count) * item_size);
    }
    *count = wanted;
    return true;
}
