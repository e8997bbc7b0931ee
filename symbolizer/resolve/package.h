/* A .dwp package of split DWARF. Older libdw reads none, so each unit is shown to it as a file of
 * its own, made of the unit's parts of the package and of the skeleton's tables. */
#ifndef SPROF_RESOLVE_PACKAGE_H
#define SPROF_RESOLVE_PACKAGE_H

#include "resolve/object.h"
#include "support/vec.h"

/* A zeroed one is empty. */
struct sprof_package {
    SPROF_VEC(struct sprof_object) files; /* of any build: a unit's id proves it */
    SPROF_VEC(struct sprof_object) units;
};

/* Takes over an open file. */
void sprof_package_add(struct sprof_package *package, struct sprof_object *file,
                       struct sprof_findings *findings);

/* Finds the other half of a skeleton in `debug`. libdw does not know that the two belong together,
 * so the unit's range lists lack the skeleton's base address. */
bool sprof_package_unit(struct sprof_package *package, const struct sprof_object *debug,
                        Dwarf_Die *skeleton, Dwarf_Die *unit, struct sprof_findings *findings);

void sprof_package_close(struct sprof_package *package);

#endif
