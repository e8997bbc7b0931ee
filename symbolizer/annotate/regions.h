/* Chooses the instructions to show. */
#ifndef SPROF_ANNOTATE_REGIONS_H
#define SPROF_ANNOTATE_REGIONS_H

#include "annotate/listing.h"

/* Sets each line's `heat`. */
void sprof_measure_heat(struct sprof_listing *listing);

/* Sets `is_shown` for the hot blocks and what joins them, or for all of the function's code. */
void sprof_choose_regions(struct sprof_listing *listing, bool all);

#endif
