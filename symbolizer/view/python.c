/* The functions that --own-code would list, beside a profile that is left whole. Of a program that
 * is installed, and so has none, it lists all the Python functions. */
#include "resolve/jit_names.h"
#include "view/view.h"

static bool name_own_function(const struct sprof_call *call, struct sprof_subject *subject)
{
    *subject = sprof_function_subject(call->profile, call->frame);
    return sprof_is_own(call->context, call->frame);
}

static bool name_python_function(const struct sprof_call *call, struct sprof_subject *subject)
{
    *subject = sprof_function_subject(call->profile, call->frame);
    return sprof_is_python_name(call->frame->function->name);
}

static bool owns_python_function(struct sprof_ownership *ownership,
                                 const struct sprof_resolver *resolver)
{
    for (uint32_t id = 0; id < sprof_resolver_function_count(resolver); id++) {
        struct sprof_frame frame = {.function = sprof_resolver_function(resolver, id)};
        if (sprof_is_python_name(frame.function->name) && sprof_is_own(ownership, &frame))
            return true;
    }
    return false;
}

static bool fill(struct sprof_table *table, const struct sprof_view_request *request,
                 struct sprof_error *error)
{
    (void)request;
    const struct sprof_profile *profile = table->profile;
    struct sprof_ownership ownership =
        sprof_ownership_of(profile->catalog, profile->resolver, profile->input->own_dirs);
    bool has_own = owns_python_function(&ownership, profile->resolver);
    table->title =
        has_own ? "Your functions, with the interpreter and libraries that they ran (--own-code)"
                : "Python functions, with the interpreter and C code that they ran";
    sprof_charge_nearest_frames(table, has_own ? name_own_function : name_python_function,
                                &ownership);
    table->failed |= ownership.failed;
    sprof_ownership_clear(&ownership);
    return sprof_table_check(table, error);
}

const struct sprof_view sprof_view_python = {
    .name = "python",
    .columns = sprof_function_columns,
    .fill = fill,
};
