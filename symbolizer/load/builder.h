/* Makes a profile from samples, be they from files or from a running recorder. */
#ifndef SPROF_LOAD_BUILDER_H
#define SPROF_LOAD_BUILDER_H

#include "load/burst_finder.h"
#include "load/cell_index.h"
#include "load/filter.h"

#define SPROF_CHANGED_FILE "%s changed while it was read: use a copy"

struct sprof_builder {
    struct sprof_profile *profile;
    struct sprof_profile_needs needs;
    struct sprof_sample_filter filter;
    bool
        is_replay; /* the profile is finished, and samples go to the observer and the links alone */
    struct sprof_recording *recording;
    struct sprof_burst_finder finder;
    struct sprof_cell_index cells;
    SPROF_VEC(uint32_t) commands; /* by thread */
    struct sprof_map command_names;
    uint64_t samples_taken;
};

/* `profile` has its input and catalog. The caller clears the builder whatever the result. */
bool sprof_builder_begin(struct sprof_builder *builder, struct sprof_profile *profile,
                         const struct sprof_profile_needs *needs, struct sprof_error *error);
void sprof_builder_clear(struct sprof_builder *builder);

/* Takes one recording's samples, up to the call that ends it. */
struct sprof_sink sprof_builder_sink(struct sprof_builder *builder,
                                     struct sprof_recording *recording);
bool sprof_builder_end_recording(struct sprof_builder *builder, struct sprof_error *error);

/* Names and adds up. The profile gets a resolver unless it has one. */
bool sprof_builder_finish(struct sprof_builder *builder, struct sprof_error *error);

#endif
