/* Runtimes put more than the function in a name: "JS:*parse /srv/app/lex.js:41:15". */
#ifndef SPROF_RESOLVE_JIT_NAMES_H
#define SPROF_RESOLVE_JIT_NAMES_H

#include "support/buffer.h"

struct sprof_name_part {
    const char *start;
    size_t size;
};

/* The parts point into the name, and are empty where it has none. The tier is in none of them. */
struct sprof_jit_name {
    struct sprof_name_part tag;      /* "JS:" */
    struct sprof_name_part function; /* "parse" */
    struct sprof_name_part file;     /* "/srv/app/lex.js" */
    struct sprof_name_part position; /* ":41:15" */
    uint32_t line;
};

struct sprof_jit_name sprof_parse_jit_name(const char *name);

/* Whether it is that of one of CPython's trampolines. */
bool sprof_is_python_name(const char *name);

/* Both append a string. The first leaves out the tier, which changes while a process runs. The
 * second also leaves out what changes between versions of a program, the position and the script's
 * folder, which leaves "JS:parse lex.js". */
void sprof_put_tierless_jit_name(struct sprof_buffer *out, const char *name);
void sprof_put_plain_jit_name(struct sprof_buffer *out, const char *name);

#endif
