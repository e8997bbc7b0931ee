/* Reads where a function's variables are, through all its blocks and inlined calls. */
#ifndef SPROF_FIELD_VARIABLES_H
#define SPROF_FIELD_VARIABLES_H

#include "field/body.h"

/* Gives a decoded body its declarations, locals and callees. */
void sprof_read_variables(struct sprof_body *body, struct sprof_types *types,
                          struct sprof_unit *unit, Dwarf_Die *function);

#endif
