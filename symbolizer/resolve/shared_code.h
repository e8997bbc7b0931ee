/* Linkers and compilers fold identical functions into one, whose samples may be of any of them. */
#ifndef SPROF_RESOLVE_SHARED_CODE_H
#define SPROF_RESOLVE_SHARED_CODE_H

#include "resolve/functions.h"
#include "resolve/symbols.h"

/* `function` itself, or one called "NAME [or OTHER]" if others share the code of `symbol`. NULL
 * when memory runs out. */
struct sprof_function *sprof_mark_shared_code(struct sprof_functions *functions,
                                              struct sprof_function *function,
                                              const struct sprof_symbols *symbols,
                                              const struct sprof_symbol *symbol);

#endif
