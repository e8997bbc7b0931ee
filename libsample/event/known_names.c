#include "event/known_names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "event/libpfm.h"

enum {
    MAX_SUGGESTIONS = 3,
    LETTERS_FOR_A_SLIP = 3,
    MAX_SLIPS = 4
};

/* Files such as NAME.scale describe an alias, and generic names are listed already. */
static bool visit_aliases(const struct sprof_pmus *pmus, const struct sprof_pmu *pmu,
                          struct sprof_name_visitor visitor)
{
    char *listing = sprof_pmu_list(pmus, pmu, "events");
    char *rest = listing;
    bool visited = true;
    for (const char *alias; visited && (alias = strsep(&rest, "\n")) != NULL;) {
        struct perf_event_attr attr;
        if (*alias == '\0' || strchr(alias, '.') || sprof_encode_generic(alias, &attr))
            continue;
        char name[SPROF_MAX_EVENT_NAME];
        snprintf(name, sizeof(name), "%s/%s/", pmu->name, alias);
        visited = visitor.visit(visitor.context, sprof_pmus_are_hybrid(pmus) ? name : alias,
                                pmu->name, "");
    }
    free(listing);
    return visited;
}

bool sprof_visit_known_names(const struct sprof_pmus *pmus, struct sprof_name_visitor visitor)
{
    if (!sprof_visit_generic_names(visitor))
        return false;
    for (size_t i = 0; i < pmus->cores.count; i++)
        if (!visit_aliases(pmus, &pmus->cores.items[i], visitor))
            return false;
    return sprof_visit_libpfm_names(visitor);
}

static int fold(char letter)
{
    return strchr("_.:", letter) ? '-' : tolower((unsigned char)letter);
}

/* Levenshtein's distance, with all separators alike. */
static size_t distance(const char *typed, const char *known)
{
    size_t row[SPROF_MAX_EVENT_NAME];
    size_t length = strnlen(typed, SPROF_MAX_EVENT_NAME - 1);
    for (size_t i = 0; i <= length; i++)
        row[i] = i;
    for (; *known; known++) {
        size_t diagonal = row[0]++;
        for (size_t i = 1; i <= length; i++) {
            size_t replaced = diagonal + (fold(typed[i - 1]) != fold(*known));
            diagonal = row[i];
            row[i] = SPROF_MIN(replaced, SPROF_MIN(row[i], row[i - 1]) + 1);
        }
    }
    return row[length];
}

struct nearest {
    const char *typed;
    size_t distance;
    size_t count;
    char names[MAX_SUGGESTIONS * (SPROF_MAX_EVENT_NAME + sizeof(" or "))];
};

static bool consider(void *context, const char *name, const char *source, const char *description)
{
    (void)source, (void)description;
    struct nearest *nearest = context;
    size_t slips = distance(nearest->typed, name);
    if (strcasestr(name, nearest->typed))
        slips = SPROF_MIN(slips, 1);
    if (slips < nearest->distance) {
        nearest->distance = slips;
        nearest->count = 0;
    }
    if (slips > nearest->distance || nearest->count == MAX_SUGGESTIONS)
        return true;
    size_t used = nearest->count++ > 0 ? strlen(nearest->names) : 0;
    snprintf(nearest->names + used, sizeof(nearest->names) - used, "%s%s", used ? " or " : "",
             name);
    return true;
}

void sprof_suggest_names(const struct sprof_pmus *pmus, const char *name, struct sprof_error *error)
{
    struct nearest nearest = {.typed = name,
                              .distance = SPROF_MIN(strlen(name) / LETTERS_FOR_A_SLIP, MAX_SLIPS)};
    sprof_visit_known_names(pmus, (struct sprof_name_visitor){&nearest, consider});
    if (nearest.count > 0)
        sprof_error_set(error, "%s. Did you mean %s?", error->message, nearest.names);
    else
        sprof_error_set(error, "%s. Run sprof list for this machine's events", error->message);
}
