/* The vendors' own event names, from libpfm4's tables. */
#ifndef SPROF_EVENT_LIBPFM_H
#define SPROF_EVENT_LIBPFM_H

#include "event/names.h"
#include "sprof/error.h"

enum sprof_libpfm_result {
    SPROF_LIBPFM_ENCODED,
    SPROF_LIBPFM_UNKNOWN, /* perhaps misspelt */
    SPROF_LIBPFM_REFUSED,
};

/* Sets the encoding, and whatever modes, rate and precision the name's modifiers give. Unless it
 * is encoded, `reason` says why not. */
enum sprof_libpfm_result sprof_libpfm_encode(const char *name, struct perf_event_attr *attr,
                                             struct sprof_error *reason);

/* Those of this CPU's cores, as EVENT or EVENT.MASK. */
bool sprof_visit_libpfm_names(struct sprof_name_visitor visitor);

#endif
