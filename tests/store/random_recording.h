#ifndef SPROF_TESTS_RANDOM_RECORDING_H
#define SPROF_TESTS_RANDOM_RECORDING_H

#include "store/transcript.h"

/* Writes a recording with every kind of content, many chunks and a few dictionary resets. Returns
 * what a reader should find in it; only the counts and texts are set. */
struct transcript write_random_recording(const char *path, uint64_t seed, unsigned sample_count);

#endif
