/* What the exports for compilers and binary optimisers share. */
#ifndef SPROF_EXPORT_WITH_HISTORY_H
#define SPROF_EXPORT_WITH_HISTORY_H

#include <stdio.h>

#include "history/history.h"

typedef bool sprof_history_writer(const struct sprof_history *history, FILE *out,
                                  struct sprof_error *error);

/* False when the position is in no binary at hand. */
bool sprof_export_address(const struct sprof_profile *profile, struct sprof_position position,
                          uint64_t *elf_addr);

void sprof_export_note(const struct sprof_profile *profile, const struct sprof_error *note);

#endif
