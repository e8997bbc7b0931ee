/* Writes and reads the fields in a packed recording; see docs/maintainers/recording-format.md. */
#ifndef SPROF_FIELD_SAVED_H
#define SPROF_FIELD_SAVED_H

#include "field/field.h"

/* Attaches the fields of the instructions from `offset` on, and the layouts that they name.
 * False when memory runs out. */
bool sprof_save_fields(struct sprof_fields *fields, struct sprof_catalog *catalog, uint32_t module,
                       uint64_t offset, uint64_t size);

/* NULL when none was saved. */
const struct sprof_field *sprof_saved_field(struct sprof_fields *fields, uint32_t module,
                                            uint64_t offset);

#endif
