/* Demangles the symbols of OCaml's native compiler. */
#ifndef SPROF_RESOLVE_OCAML_H
#define SPROF_RESOLVE_OCAML_H

#include "resolve/names.h"

/* Sets `name` to the like of "Stdlib.List.map_236". False, with `name` untouched, for any other
 * symbol. The number stays, since nothing else tells apart a unit's namesakes. */
bool sprof_demangle_ocaml(struct sprof_name *name, const char *symbol);

#endif
