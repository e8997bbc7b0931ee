/* Decides which samples count. */
#ifndef SPROF_LOAD_FILTER_H
#define SPROF_LOAD_FILTER_H

#include <regex.h>

#include "analysis/profile.h"

struct sprof_sample_filter {
    const struct sprof_input *input;
    unsigned states; /* a bit for each that passes */
    bool has_focus;
    regex_t focus;
    SPROF_VEC(bool) focused_stacks; /* empty until sprof_filter_focus */
};

/* The caller clears the filter whatever the result. */
bool sprof_filter_init(struct sprof_sample_filter *filter, const struct sprof_input *input,
                       struct sprof_error *error);
void sprof_filter_clear(struct sprof_sample_filter *filter);

bool sprof_filter_keeps(const struct sprof_sample_filter *filter,
                        const struct sprof_catalog *catalog, const struct sprof_sample *sample);

/* Brings --focus into force, once the profile has its names. */
bool sprof_filter_focus(struct sprof_sample_filter *filter, const struct sprof_profile *profile,
                        struct sprof_error *error);
bool sprof_filter_is_focused(const struct sprof_sample_filter *filter, uint32_t stack);

#endif
