/* An interrupt comes after the instruction that was slow, so a sample lands past its cause. */
#ifndef SPROF_ANNOTATE_SKID_H
#define SPROF_ANNOTATE_SKID_H

#include "annotate/listing.h"

/* Sets `skid_share` on the load or branch before each peak of samples. Needs the lines' heat. */
void sprof_mark_skid(struct sprof_listing *listing);

#endif
