#ifndef SPROF_RECORD_PROPERTIES_H
#define SPROF_RECORD_PROPERTIES_H

#include "sprof/recorder.h"

/* Says in the run what is recorded, where and by what. False when memory runs out. */
bool sprof_set_properties(struct sprof_run *run, const struct sprof_record_options *options);

#endif
