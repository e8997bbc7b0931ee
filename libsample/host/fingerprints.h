/* Reads a target's code for the draining thread, which must not wait long. */
#ifndef SPROF_HOST_FINGERPRINTS_H
#define SPROF_HOST_FINGERPRINTS_H

#include "jit/fingerprint.h"

/* As sprof_read_fingerprints(). False, with the blocks untouched, when it gave up. */
bool sprof_fetch_fingerprints(int32_t pid, struct sprof_code_block *blocks, size_t count);

#endif
