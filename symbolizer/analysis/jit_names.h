/* Runtimes put more than the function in a name: "JS:*parse /srv/app/lex.js:41:15". */
#ifndef SPROF_ANALYSIS_JIT_NAMES_H
#define SPROF_ANALYSIS_JIT_NAMES_H

#include "support/buffer.h"

/* Appends the name as a string, without what changes while the function stays the same: its tier,
 * its position and its script's folder. That leaves "JS:parse lex.js". */
void sprof_put_plain_jit_name(struct sprof_buffer *out, const char *name);

#endif
