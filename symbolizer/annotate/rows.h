/* Prints the rows of a part: source lines, instructions, and what is left out between them. */
#ifndef SPROF_ANNOTATE_ROWS_H
#define SPROF_ANNOTATE_ROWS_H

#include "annotate/listing.h"
#include "table/terminal.h"

void sprof_print_rows(const struct sprof_listing *listing, const struct sprof_part *part,
                      const struct sprof_terminal *terminal);

#endif
