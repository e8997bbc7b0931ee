/* The items that define a catalog's entries. */
#ifndef SPROF_STORE_DICTIONARY_H
#define SPROF_STORE_DICTIONARY_H

#include "sprof/catalog.h"
#include "store/id_map.h"
#include "store/item.h"

/* Appends the entries from `next_ids` on, and advances those. Stops early, with false, once `out`
 * holds `size_limit` bytes. */
bool sprof_put_dictionary(struct sprof_buffer *out, const struct sprof_catalog *catalog,
                          uint32_t next_ids[SPROF_ENTRY_KIND_COUNT], size_t size_limit);

/* A file's dictionary, as it is read into a catalog. */
struct sprof_dictionary {
    struct sprof_catalog *catalog;
    bool skips_callers;
    struct sprof_id_map ids[SPROF_ENTRY_KIND_COUNT];
};

/* Takes an item of a type from MODULE to ATTACHMENT, or ATTRIBUTES. */
enum sprof_item_result sprof_get_dictionary_item(struct sprof_item *item,
                                                 struct sprof_dictionary *dictionary);

/* The catalog's id for a file's stack: the empty stack SPROF_STACK_CUT_DAMAGE in a hole. */
uint32_t sprof_dictionary_stack(const struct sprof_dictionary *dictionary, uint64_t file_id,
                                struct sprof_cursor *source);

void sprof_dictionary_clear(struct sprof_dictionary *dictionary);

#endif
