/* The project's growable array. A zeroed one is empty; growing moves the items. */
#ifndef SPROF_SUPPORT_VEC_H
#define SPROF_SUPPORT_VEC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define SPROF_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define SPROF_MIN(a, b) ((a) < (b) ? (a) : (b))
#define SPROF_MAX(a, b) ((a) > (b) ? (a) : (b))
/* -1, 0 or 1, for qsort. */
#define SPROF_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

#define SPROF_VEC(type)                                                                            \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* These three are false when memory runs out, and then leave the vector as it was. */
#define sprof_vec_reserve(vec, wanted)                                                             \
    ((wanted) <= (vec)->capacity ||                                                                \
     sprof_vec_grow(&(vec)->items, &(vec)->capacity, (wanted), sizeof(__typeof__(*(vec)->items))))

#define sprof_vec_push(vec, ...)                                                                   \
    (sprof_vec_reserve((vec), (vec)->count + 1) &&                                                 \
     ((vec)->items[(vec)->count] = (__VA_ARGS__), (vec)->count++, true))

/* New items are zeroed. */
#define sprof_vec_resize(vec, wanted)                                                              \
    sprof_vec_set_count(&(vec)->items, &(vec)->count, &(vec)->capacity, (wanted),                  \
                        sizeof(__typeof__(*(vec)->items)))

#define sprof_vec_sort(vec, compare)                                                               \
    ((vec)->count > 1                                                                              \
         ? qsort((vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)), (compare))         \
         : (void)0)

#define sprof_vec_free(vec)                                                                        \
    (free((void *)(vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

/* In a vector sorted by the uint64_t `field`, how many items have one of at most `key`. */
#define sprof_vec_count_up_to(vec, field, key)                                                     \
    sprof_count_up_to((vec)->items, (vec)->count, sizeof(*(vec)->items),                           \
                      offsetof(__typeof__(*(vec)->items), field), (key))

static inline size_t sprof_count_up_to(const void *items, size_t count, size_t item_size,
                                       size_t field_offset, uint64_t key)
{
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        const void *field = (const char *)items + middle * item_size + field_offset;
        if (*(const uint64_t *)field <= key)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

bool sprof_vec_grow(void *items_address, size_t *capacity, size_t wanted, size_t item_size);
bool sprof_vec_set_count(void *items_address, size_t *count, size_t *capacity, size_t wanted,
                         size_t item_size);

#endif
