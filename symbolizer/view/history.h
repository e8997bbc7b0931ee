/* What the views of blocks, branches and paths share. */
#ifndef SPROF_VIEW_HISTORY_H
#define SPROF_VIEW_HISTORY_H

#include "history/scale.h"
#include "view/view.h"

typedef bool sprof_history_filler(struct sprof_table *table, struct sprof_history *history,
                                  struct sprof_error *error);

/* Adds up the profile's histories, if any, for `fill`, then notes how far they can be trusted. */
bool sprof_fill_from_history(struct sprof_table *table, sprof_history_filler *fill,
                             struct sprof_error *error);

/* For a history that has an event: how far it can be trusted, and what its executions mean. */
void sprof_note_history(struct sprof_table *table, const struct sprof_history *history);
void sprof_note_scale(struct sprof_table *table, const struct sprof_history *history,
                      enum sprof_scale scale);

/* The function, line and address of an instruction. Zeroed when memory runs out. */
struct sprof_subject sprof_position_subject(struct sprof_table *table, struct sprof_position at);

/* A branch's target as people think of it: the function that is called, the call that is returned
 * to, or a line of the branch's own function, whatever was inlined there. */
struct sprof_subject sprof_target_subject(struct sprof_table *table,
                                          const struct sprof_subject *from,
                                          struct sprof_position to, enum sprof_branch_kind kind);

/* "file.c:12", or without a line "module+0x1f0". */
const char *sprof_subject_where(struct sprof_table *table, const struct sprof_subject *subject);

/* A branch's target as seen from its source: a function, "line 12" or the above. */
const char *sprof_target_words(struct sprof_table *table, const struct sprof_subject *from,
                               const struct sprof_subject *to, bool is_call);

#endif
