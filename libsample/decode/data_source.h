/* What the hardware says of one access, from the kernel's union perf_mem_data_src. */
#ifndef SPROF_DECODE_DATA_SOURCE_H
#define SPROF_DECODE_DATA_SOURCE_H

#include "sprof/catalog.h"

/* A set of enum sprof_access_flag. 0 when it is no load or store. */
unsigned sprof_access_of(uint64_t data_source);

enum sprof_memory_level sprof_level_of(uint64_t data_source);

#endif
