#include "load/short_names.h"

#include <limits.h>
#include <string.h>

#include "resolve/names.h"

enum {
    MAX_PARTIAL_DEPTH = 3
};

struct namesakes {
    const char *first_name;
    bool differ;
};

static bool is_shortened(const struct sprof_function *function)
{
    return function->short_name != function->name && strstr(function->short_name, "...");
}

static bool group_namesakes(const struct sprof_profile *profile, struct sprof_map *groups)
{
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        const struct sprof_function *function = &profile->functions.items[id];
        if (!is_shortened(function))
            continue;
        struct namesakes *group =
            sprof_map_put(groups, function->short_name, strlen(function->short_name), NULL);
        if (!group)
            return false;
        if (!group->first_name)
            group->first_name = function->name;
        group->differ |= strcmp(group->first_name, function->name) != 0;
    }
    return true;
}

static bool lengthen(struct sprof_profile *profile, unsigned depth)
{
    struct sprof_map groups = SPROF_MAP_OF(struct namesakes);
    bool ok = group_namesakes(profile, &groups);
    for (uint32_t id = 0; ok && id < profile->functions.count; id++) {
        struct sprof_function *function = &profile->functions.items[id];
        if (!is_shortened(function))
            continue;
        const struct namesakes *group =
            sprof_map_find(&groups, function->short_name, strlen(function->short_name));
        if (!group->differ && !profile->input->full_names)
            continue;
        struct sprof_name longer;
        sprof_name_shorten(&longer, function->name, depth);
        const char *copy = sprof_arena_strdup(&profile->texts, longer.text);
        function->short_name = copy ? copy : function->short_name;
        ok = copy;
    }
    sprof_map_clear(&groups);
    return ok;
}

bool sprof_choose_short_names(struct sprof_profile *profile)
{
    for (unsigned depth = 1; depth <= MAX_PARTIAL_DEPTH && !profile->input->full_names; depth++)
        if (!lengthen(profile, depth))
            return false;
    return lengthen(profile, UINT_MAX);
}
