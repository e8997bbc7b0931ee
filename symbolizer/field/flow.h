/* Follows types along all the paths of a function, until nothing changes. */
#ifndef SPROF_FIELD_FLOW_H
#define SPROF_FIELD_FLOW_H

#include "field/machine.h"

/* Sets the touch of each step that is asked about. False when memory runs out. */
bool sprof_follow_types(struct sprof_module_data *data, const struct sprof_body *body,
                        struct sprof_touch *touches);

#endif
