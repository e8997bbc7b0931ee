/* Prints a listing: what the function is and costs, and then each of its parts. */
#ifndef SPROF_ANNOTATE_PAGE_H
#define SPROF_ANNOTATE_PAGE_H

#include "annotate/listing.h"
#include "table/terminal.h"

void sprof_print_listing(const struct sprof_listing *listing,
                         const struct sprof_terminal *terminal);

#endif
