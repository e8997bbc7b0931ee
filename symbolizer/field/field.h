/* The field that an instruction touches, from its module's DWARF or from what sprof pack saved.
 * A function is analysed once, when one of its instructions is first asked about. */
#ifndef SPROF_FIELD_FIELD_H
#define SPROF_FIELD_FIELD_H

#include "field/answer.h"
#include "sprof/resolver.h"

/* Running out of memory sets the names' `failed` for good. Answers last until it is cleared. */
struct sprof_fields {
    const struct sprof_catalog *catalog;
    const struct sprof_resolver *resolver;
    struct sprof_field_names names;
    struct sprof_disassembler *disassembler;
    struct sprof_map modules;
    struct sprof_map packed; /* by module and offset */
    bool has_read_packed;
    bool reads_no_code; /* the owner sets it when the binaries at hand are not those that ran */
};

/* `catalog` has the attachments. The resolver must have seen the modules that are asked about. */
struct sprof_fields sprof_fields_empty(const struct sprof_catalog *catalog,
                                       const struct sprof_resolver *resolver);
void sprof_fields_clear(struct sprof_fields *fields);

/* Before any question, a caller may list the instructions that it will ask about, and then prepare
 * them. The answers are the same but come sooner: only the code that leads to those is followed,
 * and the modules are analysed side by side. */
void sprof_expect_field(struct sprof_fields *fields, uint32_t module, uint64_t offset);
void sprof_prepare_fields(struct sprof_fields *fields);

/* `offset` is that of a location, at the start of an instruction. */
struct sprof_field sprof_field_at(struct sprof_fields *fields, uint32_t module, uint64_t offset);

/* Fills in the layout's members. */
void sprof_read_layout(struct sprof_fields *fields, struct sprof_type_layout *layout);

#endif
