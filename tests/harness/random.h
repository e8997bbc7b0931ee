#ifndef SPROF_TESTS_RANDOM_H
#define SPROF_TESTS_RANDOM_H

#include <stdint.h>

/* For property tests: the same numbers on every machine, from the seed in `state`. */
uint64_t next_random(uint64_t *state);

#endif
