/* Reads where variables live. We decode the lists ourselves because they are inflated only on first
 * need, when libdw no longer looks, and because it reads none from a package. */
#ifndef SPROF_RESOLVE_LOCATIONS_H
#define SPROF_RESOLVE_LOCATIONS_H

#include "resolve/units.h"

/* The tables of one unit. */
struct sprof_location_tables {
    struct sprof_cursor lists;
    struct sprof_cursor addresses;
    uint64_t offsets_start; /* in `lists` */
    uint64_t base;
    unsigned version;
    uint8_t offset_size;
    bool is_split;
};

struct sprof_location_tables sprof_location_tables_of(struct sprof_units *units,
                                                      struct sprof_unit *unit);

/* 0 when there is no such entry. */
uint64_t sprof_indexed_address(const struct sprof_location_tables *tables, uint64_t index);

struct sprof_location_list {
    const struct sprof_location_tables *tables;
    struct sprof_cursor rest;
    uint64_t base;
    /* The entry last read. An empty range holds between two instructions, in some view. */
    uint64_t start;
    uint64_t end;
    struct sprof_cursor expression;
};

/* Fails for an attribute that is NULL or is a list. */
bool sprof_single_location(Dwarf_Attribute *attribute, struct sprof_cursor *expression);

/* Empty for an attribute that is no list. */
struct sprof_location_list sprof_location_list_of(const struct sprof_location_tables *tables,
                                                  Dwarf_Attribute *attribute);
bool sprof_next_location(struct sprof_location_list *list);

#endif
