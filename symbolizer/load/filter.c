#include "load/filter.h"

#include <string.h>
#include <strings.h>

#include "analysis/names.h"
#include "analysis/states.h"
#include "support/text.h"

bool sprof_filter_init(struct sprof_sample_filter *filter, const struct sprof_input *input,
                       struct sprof_error *error)
{
    *filter =
        (struct sprof_sample_filter){.input = input, .states = input->states.count > 0 ? 0 : ~0U};
    for (size_t i = 0; i < input->states.count; i++) {
        unsigned index = 0;
        if (!sprof_choose_word("--state", input->states.items[i], sprof_state_names, &index, error))
            return false;
        filter->states |= 1U << (SPROF_STATE_RUNNING + index);
    }
    for (size_t i = 0; i < input->source_maps.count; i++)
        if (!strchr(input->source_maps.items[i], '='))
            return sprof_fail(error, "--source-map takes OLD=NEW, not \"%s\"",
                              input->source_maps.items[i]);
    if (!input->focus)
        return true;
    int problem = regcomp(&filter->focus, input->focus, REG_EXTENDED | REG_NOSUB);
    filter->has_focus = problem == 0;
    if (filter->has_focus)
        return true;
    char cause[128];
    regerror(problem, &filter->focus, cause, sizeof(cause));
    return sprof_fail(error, "--focus \"%s\" is not a regular expression: %s", input->focus, cause);
}

void sprof_filter_clear(struct sprof_sample_filter *filter)
{
    if (filter->has_focus)
        regfree(&filter->focus);
    sprof_vec_free(&filter->focused_stacks);
}

static bool allows_id(struct sprof_ids allowed, int32_t id)
{
    for (size_t i = 0; i < allowed.count; i++)
        if (allowed.items[i] == id)
            return true;
    return allowed.count == 0;
}

/* Tables show a byte that is no text as \xNN, and users copy names from tables. */
static bool is_typed_as(const char *name, const char *typed)
{
    char *shown = strstr(typed, "\\x") ? sprof_text_printable(name) : NULL;
    bool same = strcasecmp(shown ? shown : name, typed) == 0;
    free(shown);
    return same;
}

static bool allows_name(struct sprof_strings allowed, const char *name)
{
    for (size_t i = 0; i < allowed.count; i++)
        if (is_typed_as(name, allowed.items[i]))
            return true;
    return allowed.count == 0;
}

static bool allows_module(struct sprof_strings allowed, const struct sprof_catalog *catalog,
                          uint32_t stack)
{
    if (allowed.count == 0)
        return true;
    uint32_t location = sprof_catalog_stack(catalog, stack)->location;
    const struct sprof_module *module =
        sprof_catalog_module(catalog, sprof_catalog_location(catalog, location)->module);
    return allows_name(allowed, sprof_module_name(module)) || allows_name(allowed, module->path);
}

bool sprof_filter_keeps(const struct sprof_sample_filter *filter,
                        const struct sprof_catalog *catalog, const struct sprof_sample *sample)
{
    const struct sprof_input *input = filter->input;
    const struct sprof_thread *thread = sprof_catalog_thread(catalog, sample->thread);
    return allows_id(input->pids, thread->pid) && allows_id(input->tids, thread->tid) &&
           allows_name(input->threads, thread->name) &&
           (filter->states >> sprof_state_of(catalog, sample->attributes) & 1) &&
           allows_module(input->modules, catalog, sample->stack) &&
           sprof_filter_is_focused(filter, sample->stack);
}

bool sprof_filter_is_focused(const struct sprof_sample_filter *filter, uint32_t stack)
{
    return filter->focused_stacks.count == 0 ||
           (stack < filter->focused_stacks.count && filter->focused_stacks.items[stack]);
}

bool sprof_filter_focus(struct sprof_sample_filter *filter, const struct sprof_profile *profile,
                        struct sprof_error *error)
{
    if (!filter->has_focus)
        return true;
    uint32_t stack_count = sprof_catalog_count(profile->catalog, SPROF_STACKS);
    bool *matches =
        calloc((size_t)sprof_resolver_function_count(profile->resolver) + 1, sizeof(*matches));
    if (!matches || !sprof_vec_resize(&filter->focused_stacks, stack_count)) {
        free(matches);
        return sprof_out_of_memory(error);
    }
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        const struct sprof_function *function = &profile->functions.items[id];
        matches[id] = regexec(&filter->focus, function->name, 0, NULL, 0) == 0 ||
                      regexec(&filter->focus, function->short_name, 0, NULL, 0) == 0;
    }
    bool *focused = filter->focused_stacks.items;
    for (uint32_t stack = SPROF_FIRST_STACK; stack < stack_count; stack++) {
        focused[stack] = focused[sprof_catalog_stack(profile->catalog, stack)->caller];
        struct sprof_place place = sprof_profile_place_with_libraries(profile, stack);
        for (uint32_t i = 0; i < place.frame_count && !focused[stack]; i++)
            focused[stack] = matches[place.frames[i].function->id];
    }
    free(matches);
    return true;
}
