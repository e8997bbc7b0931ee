/* The units of a binary's DWARF, indexed by address. Each part of a unit is read on first use. */
#ifndef SPROF_RESOLVE_UNITS_H
#define SPROF_RESOLVE_UNITS_H

#include "resolve/lines.h"
#include "resolve/package.h"
#include "resolve/scopes.h"
#include "support/map.h"

struct sprof_unit {
    Dwarf_Die die;         /* with split DWARF, that of the split unit */
    Dwarf_Die skeleton;    /* the DIE that points to the line table; often the same */
    uint64_t missing_base; /* of its range lists, when it came from a package */
    int language;
    bool has_header;
    bool has_rows;
    bool has_scopes;
    struct sprof_line_header header;
    struct sprof_line_rows rows;
    struct sprof_scopes scopes;
};

struct sprof_unit_entry {
    Dwarf_CU *cu;
    uint64_t die_offset;     /* in .debug_info; UINT64_MAX for those that follow it */
    struct sprof_unit *unit; /* once opened */
};

struct sprof_units {
    struct sprof_object *debug;
    const struct sprof_object *shared; /* closed unless dwz was used */
    struct sprof_package *package;
    struct sprof_findings *findings;
    uint64_t code_start;
    /* The caller sets the above and zeroes the rest. */
    enum sprof_path_form path_form; /* may be changed at any time */
    SPROF_VEC(struct sprof_unit_entry) entries;
    bool has_skeletons;
    struct sprof_ranges by_address;
    struct sprof_map opened;
    struct sprof_arena paths;
};

void sprof_units_index(struct sprof_units *units);
void sprof_units_free(struct sprof_units *units);

/* These two return NULL when there is none. */
struct sprof_unit *sprof_unit_at(struct sprof_units *units, uint64_t address);
struct sprof_unit *sprof_unit_of(struct sprof_units *units, Dwarf_CU *cu);

const struct sprof_scopes *sprof_unit_scopes(struct sprof_units *units, struct sprof_unit *unit);

/* What is unknown is NULL or 0. */
struct sprof_source_line {
    const char *file;
    uint32_t line;
    uint32_t discriminator;
};

struct sprof_source_line sprof_unit_line(struct sprof_units *units, struct sprof_unit *unit,
                                         uint64_t address);

/* Where an inlined function was called. */
struct sprof_source_line sprof_units_call_line(struct sprof_units *units, Dwarf_Die *inlined);

/* The path that a DW_AT_decl_file or DW_AT_call_file stands for. Both may be NULL. */
const char *sprof_units_path(struct sprof_units *units, Dwarf_Attribute *file);

#endif
