/* Settles the names that text shows, once all the sampled functions are known. */
#ifndef SPROF_LOAD_SHORT_NAMES_H
#define SPROF_LOAD_SHORT_NAMES_H

#include "analysis/profile.h"

/* Lengthens short names until different names look different, or to the whole name if the input
 * asks for that. False when memory runs out. */
bool sprof_choose_short_names(struct sprof_profile *profile);

#endif
