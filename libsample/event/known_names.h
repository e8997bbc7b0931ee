/* Every event name that means something on this machine. */
#ifndef SPROF_EVENT_KNOWN_NAMES_H
#define SPROF_EVENT_KNOWN_NAMES_H

#include "event/names.h"
#include "event/pmus.h"
#include "sprof/error.h"

bool sprof_visit_known_names(const struct sprof_pmus *pmus, struct sprof_name_visitor visitor);

/* Adds to the message the known names that are nearest to `name`, or where to look. */
void sprof_suggest_names(const struct sprof_pmus *pmus, const char *name,
                         struct sprof_error *error);

#endif
