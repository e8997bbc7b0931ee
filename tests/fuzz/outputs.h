/* Takes the input file through one of the reports, exports or other commands that read it. */
#ifndef SPROF_TESTS_FUZZ_OUTPUTS_H
#define SPROF_TESTS_FUZZ_OUTPUTS_H

#include "support/buffer.h"

/* The size of the choice of output, which comes first in a fuzzed input. */
enum {
    CHOICE_SIZE = 2
};

/* True when the file could be read and the output made. */
bool make_chosen_output(const uint8_t choice[CHOICE_SIZE]);

/* Adds seeds of these bytes with `choices` different outputs, the first being the overview. */
void add_seed_with_choices(const void *bytes, size_t size, unsigned choices);

#endif
