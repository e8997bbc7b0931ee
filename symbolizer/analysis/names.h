/* Finds what the user named, and lists the candidates when that fails. */
#ifndef SPROF_ANALYSIS_NAMES_H
#define SPROF_ANALYSIS_NAMES_H

#include "analysis/profile.h"

/* "a, b, c" for a message, cut short when it is full. A zeroed one is empty. */
struct sprof_name_list {
    char text[512];
};

void sprof_name_list_add(struct sprof_name_list *list, const char *name);

/* `names` ends with NULL. Leaves `index` alone when nothing was typed. */
bool sprof_choose_word(const char *option, const char *typed, const char *const *names,
                       unsigned *index, struct sprof_error *error);

/* Marks, by id, the sampled functions called `name`, with or without their parameters. Letter case
 * counts only where it tells functions apart. The caller frees the result. */
bool *sprof_find_functions(const struct sprof_profile *profile, const char *name,
                           struct sprof_error *error);

#endif
