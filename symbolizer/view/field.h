/* What the views of fields share with annotate and diff. */
#ifndef SPROF_VIEW_FIELD_H
#define SPROF_VIEW_FIELD_H

#include "field/causes.h"
#include "view/view.h"

#define SPROF_ESTIMATE_NOTE                                                                        \
    "fields are an estimate: samples that are not precise land after their cause, and are "        \
    "charged to the likely load"

/* The detail of a row of --by field or --by type. What it lacks is NULL. */
struct sprof_data_label {
    const char *type;
    const char *field;
    const char *variable;
    const char *reason;                /* why the type is unknown */
    const char *text;                  /* all of those, for people */
    const struct sprof_module *module; /* unless it has several */
    uint64_t offset;
    uint64_t size;
};

static inline bool sprof_is_data_view(const struct sprof_view *view)
{
    return view == &sprof_view_field || view == &sprof_view_type;
}

/* Such as "node.value". NULL when it is not named, or memory runs out. */
const char *sprof_field_text(struct sprof_table *table, const struct sprof_field *field);

/* Whether a name that the user typed means the type: with or without "struct", its scope and its
 * template arguments. A higher number is a closer match, and 0 is none. */
int sprof_type_match(const char *type, const char *typed, size_t length);

/* Says whether the costs are an estimate, and how much of them has no field, and why. */
void sprof_note_causes(struct sprof_table *table, const struct sprof_causes *causes);

#endif
