/* Turns the names that compilers make into those that people wrote. */
#ifndef SPROF_RESOLVE_NAMES_H
#define SPROF_RESOLVE_NAMES_H

#include <stdbool.h>
#include <stddef.h>

#define SPROF_MAX_NAME 4096

/* Follows the name of a function whose code is also another's. */
#define SPROF_SHARED_CODE_MARK " [or "

/* Always ends in a NUL, once cleared. A name that does not fit is cut, and ends in "...". */
struct sprof_name {
    size_t length;
    char text[SPROF_MAX_NAME + 1];
};

void sprof_name_clear(struct sprof_name *name);

/* False when the text was cut. */
bool sprof_name_append(struct sprof_name *name, const char *text, size_t length);
bool sprof_name_append_text(struct sprof_name *name, const char *text);

bool sprof_symbol_is_mangled(const char *symbol);

/* The length of a symbol without its version and its marks of a clone or a cold part. */
size_t sprof_symbol_stem_length(const char *symbol);

/* Sets `name` to the symbol's stem, demangled if its form tells its language. True when the result
 * may be shortened, which an operator of OCaml or Ada may not. */
bool sprof_name_from_symbol(struct sprof_name *name, const char *symbol);

/* For a symbol that is known to be GNAT's, since it looks like any C name. False, with `name`
 * untouched, when it is not understood. */
bool sprof_demangle_ada(struct sprof_name *name, const char *symbol);

/* Replaces template arguments with "...", below `depth` levels of them. At a depth of 0, it does
 * the same to long lists of parameters. */
void sprof_name_shorten(struct sprof_name *shortened, const char *name, unsigned depth);

#endif
