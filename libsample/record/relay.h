/* The relay hands samples to a listener as they come, and the catalog after each batch. */
#ifndef SPROF_RECORD_RELAY_H
#define SPROF_RECORD_RELAY_H

#include "record/destination.h"

/* The arguments must outlive it. */
struct sprof_destination *sprof_relay_open(const struct sprof_record_listener *listener,
                                           struct sprof_lent_catalog lent,
                                           const struct sprof_run *run, struct sprof_error *error);

#endif
