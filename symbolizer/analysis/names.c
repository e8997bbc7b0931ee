#include "analysis/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "resolve/jit_names.h"
#include "resolve/names.h"

enum {
    MAX_CANDIDATES = 5,
    NOTABLE_UNNAMED_PERCENT = 10,
    MAX_COMPARED_SIZE = 64
};

struct candidate {
    const char *name;
    size_t distance;
    uint64_t samples;
};

void sprof_name_list_add(struct sprof_name_list *list, const char *name)
{
    size_t used = strlen(list->text);
    snprintf(list->text + used, sizeof(list->text) - used, "%s%s", used ? ", " : "", name);
}

bool sprof_choose_word(const char *option, const char *typed, const char *const *names,
                       unsigned *index, struct sprof_error *error)
{
    if (!typed)
        return true;
    struct sprof_name_list known = {0};
    for (*index = 0; names[*index]; ++*index) {
        if (strcasecmp(typed, names[*index]) == 0)
            return true;
        sprof_name_list_add(&known, names[*index]);
    }
    return sprof_fail(error, "there is no %s \"%s\": choose from %s", option, typed, known.text);
}

/* For each function, the samples under its busiest call: 0 when the filters left it none. */
static uint64_t *weigh_functions(const struct sprof_profile *profile)
{
    size_t function_count = sprof_resolver_function_count(profile->resolver);
    uint64_t *weights = calloc(function_count + 1, sizeof(*weights));
    for (size_t at = 0; weights && at < profile->location_uses.count; at++) {
        const struct sprof_location_use *use = &profile->location_uses.items[at];
        if (!use->stack)
            continue;
        struct sprof_place place = sprof_profile_place(profile, use->stack);
        for (uint32_t i = 0; i < place.frame_count; i++) {
            uint64_t *weight = &weights[sprof_profile_function(profile, &place.frames[i])->id];
            *weight = SPROF_MAX(*weight, use->busiest_samples);
        }
    }
    return weights;
}

typedef int compare_text(const char *, const char *, size_t);

static bool is_called(const char *whole, const char *name, compare_text *compare)
{
    size_t size = strlen(name);
    return size > 0 && compare(whole, name, size) == 0 &&
           (whole[size] == '\0' || whole[size] == '(' ||
            strncmp(whole + size, SPROF_SHARED_CODE_MARK, strlen(SPROF_SHARED_CODE_MARK)) == 0 ||
            (whole[size] == '<' && !strstr(whole + size, ">::")));
}

static void erase_all(char *text, const char *part)
{
    for (char *at = text; (at = strstr(at, part));)
        memmove(at, at + strlen(part), strlen(at + strlen(part)) + 1);
}

/* As in "Mill.grind_81". */
static bool is_ocaml_number(const char *whole, const char *rest)
{
    size_t digits = *rest == '_' ? strspn(rest + 1, "0123456789") : 0;
    return digits > 0 && rest[1 + digits] == '\0' && isupper((unsigned char)*whole) &&
           strchr(whole, '.');
}

/* Without a runtime's tag and file, or without the number of an OCaml function. */
static bool is_bare_name(const struct sprof_function *function, const char *name,
                         compare_text *compare)
{
    struct sprof_name_part bare = sprof_parse_jit_name(function->name).function;
    size_t size = strlen(name);
    if (size == 0 || size > bare.size || compare(bare.start, name, size) != 0)
        return false;
    return size == bare.size || is_ocaml_number(bare.start, bare.start + size);
}

/* As people type it: whole, as tables show it, or without template arguments. */
static bool is_typed_as(const struct sprof_function *function, const char *name,
                        compare_text *compare)
{
    if (is_called(function->name, name, compare) ||
        is_called(function->short_name, name, compare) || is_bare_name(function, name, compare))
        return true;
    struct sprof_name bare;
    sprof_name_shorten(&bare, function->name, 0);
    if (is_called(bare.text, name, compare))
        return true;
    erase_all(bare.text, "::<...>");
    erase_all(bare.text, "<...>");
    return is_called(bare.text, name, compare);
}

static bool mark(const struct sprof_profile *profile, const uint64_t *weights, const char *name,
                 compare_text *compare, bool *marks)
{
    bool found = false;
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        const struct sprof_function *function = &profile->functions.items[id];
        marks[id] = weights[id] > 0 && is_typed_as(function, name, compare);
        found |= marks[id];
    }
    return found;
}

/* The fewest edits that make `typed` a part of `known`, ignoring letter case. */
static size_t distance_within(const char *typed, const char *known)
{
    size_t size = strnlen(typed, MAX_COMPARED_SIZE);
    size_t edits[MAX_COMPARED_SIZE + 1];
    for (size_t i = 0; i <= size; i++)
        edits[i] = i;
    size_t fewest = size;
    for (; *known; known++) {
        size_t diagonal = 0;
        for (size_t i = 1; i <= size; i++) {
            bool same = tolower((unsigned char)typed[i - 1]) == tolower((unsigned char)*known);
            size_t gap = SPROF_MIN(edits[i], edits[i - 1]) + 1;
            size_t change = diagonal + !same;
            diagonal = edits[i];
            edits[i] = SPROF_MIN(gap, change);
        }
        fewest = SPROF_MIN(fewest, edits[size]);
    }
    return fewest;
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->distance != b->distance)
        return SPROF_COMPARE(a->distance, b->distance);
    return a->samples != b->samples ? SPROF_COMPARE(b->samples, a->samples)
                                    : strcmp(a->name, b->name);
}

/* The note on the module with the busiest unnamed code, unless that is too rare to be what the user
 * seeks. A library that only calls named code does not count. */
static const char *cause_of_unnamed_code(const struct sprof_profile *profile)
{
    uint32_t module_count = sprof_catalog_count(profile->catalog, SPROF_MODULES);
    uint64_t *unnamed = calloc((size_t)module_count + 1, sizeof(*unnamed));
    if (!unnamed)
        return NULL;
    uint64_t all = 0;
    uint32_t worst = 0;
    for (size_t at = 0; at < profile->location_uses.count; at++) {
        const struct sprof_location_use *use = &profile->location_uses.items[at];
        if (!use->stack)
            continue;
        const struct sprof_function *leaf =
            sprof_profile_place(profile, use->stack).frames[0].function;
        uint64_t samples = use->self_samples;
        all += samples;
        unnamed[leaf->module] += leaf->is_named ? 0 : samples;
        worst = unnamed[leaf->module] > unnamed[worst] ? leaf->module : worst;
    }
    bool matters = 100 * unnamed[worst] > NOTABLE_UNNAMED_PERCENT * all;
    free(unnamed);
    return matters ? sprof_resolver_module_note(profile->resolver, worst) : NULL;
}

static bool fail_with_candidates(const struct sprof_profile *profile, const uint64_t *weights,
                                 const char *name, struct sprof_error *error)
{
    struct candidate best[MAX_CANDIDATES + 1];
    size_t count = 0;
    for (uint32_t id = 0; id < profile->functions.count; id++) {
        if (weights[id] == 0)
            continue;
        const char *known = profile->functions.items[id].short_name;
        bool is_listed = false;
        for (size_t i = 0; i < count; i++)
            is_listed |= strcmp(best[i].name, known) == 0;
        if (is_listed)
            continue;
        best[count] = (struct candidate){known, distance_within(name, known), weights[id]};
        qsort(best, count + 1, sizeof(*best), compare_candidates);
        count += count < MAX_CANDIDATES;
    }
    if (count == 0)
        return sprof_fail(error, "no function \"%s\" was sampled: there are no samples", name);
    const char *cause = best[0].distance > 1 ? cause_of_unnamed_code(profile) : NULL;
    if (cause)
        return sprof_fail(error, "no function is named \"%s\", but it may be in %s", name, cause);
    struct sprof_name_list nearest = {0};
    for (size_t i = 0; i < count && best[i].distance <= best[0].distance + 1; i++)
        sprof_name_list_add(&nearest, best[i].name);
    return sprof_fail(error, "no function \"%s\" was sampled; nearest: %s", name, nearest.text);
}

bool *sprof_find_functions(const struct sprof_profile *profile, const char *name,
                           struct sprof_error *error)
{
    uint64_t *weights = weigh_functions(profile);
    bool *marks =
        calloc((size_t)sprof_resolver_function_count(profile->resolver) + 1, sizeof(*marks));
    bool found = weights && marks ? mark(profile, weights, name, strncmp, marks) ||
                                        mark(profile, weights, name, strncasecmp, marks) ||
                                        fail_with_candidates(profile, weights, name, error)
                                  : sprof_out_of_memory(error);
    free(weights);
    if (found)
        return marks;
    free(marks);
    return NULL;
}
