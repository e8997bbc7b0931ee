/* What is said beside an instruction. The strings last as long as the listing's table. */
#ifndef SPROF_ANNOTATE_REMARKS_H
#define SPROF_ANNOTATE_REMARKS_H

#include "annotate/listing.h"

/* The field that it touches. NULL when there is none, or it is not known. */
const char *sprof_line_field(const struct sprof_listing *listing, const struct sprof_part *part,
                             const struct sprof_listed *line);

/* Where it leads, how it went and what it cost there. "" when there is nothing to say. */
const char *sprof_line_remarks(const struct sprof_listing *listing, const struct sprof_part *part,
                               const struct sprof_listed *line);

/* How often the block that starts with the line ran, such as "1.25M". */
const char *sprof_block_runs(const struct sprof_listing *listing, const struct sprof_part *part,
                             const struct sprof_listed *line);

#endif
