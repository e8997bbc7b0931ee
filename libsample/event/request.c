#include "event/request.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "event/known_names.h"
#include "event/libpfm.h"
#include "event/pmu_terms.h"
#include "sprof/run.h"
#include "support/units.h"

enum {
    MAX_PRECISION = 3
};

/* An event's text, cut into its parts. */
struct spelling {
    char head[SPROF_MAX_EVENT_NAME]; /* the name or the PMU, with libpfm4's masks and modifiers */
    char terms[SPROF_MAX_EVENT_NAME];
    bool user;
    bool kernel;
    unsigned precision;
};

/* False, with `spelling` as it was, unless all of the text is perf's modifiers. As there, a lone P
 * asks for the most precision. */
static bool take_modifiers(const char *text, struct spelling *spelling)
{
    if (*text == '\0' || text[strspn(text, "uUkKpP")] != '\0')
        return false;
    spelling->user |= strpbrk(text, "uU") != NULL;
    spelling->kernel |= strpbrk(text, "kK") != NULL;
    unsigned count = 0;
    for (const char *letter = text; *letter; letter++)
        count += tolower(*letter) == 'p';
    spelling->precision += count == 1 && strchr(text, 'P') ? MAX_PRECISION : count;
    return true;
}

static bool split(const char *name, struct spelling *spelling, struct sprof_error *error)
{
    char text[SPROF_MAX_EVENT_NAME];
    snprintf(text, sizeof(text), "%s", name);
    char *rest = text;
    char *head = strsep(&rest, "/");
    char *end = stpcpy(spelling->head, strsep(&head, ":"));
    for (const char *part; (part = strsep(&head, ":")) != NULL;)
        if (!take_modifiers(part, spelling))
            end = stpcpy(stpcpy(end, ":"), part);
    if (!rest)
        return true;
    snprintf(spelling->terms, sizeof(spelling->terms), "%s", strsep(&rest, "/"));
    if (!rest)
        return sprof_fail(error, "%s lacks its closing slash", name);
    for (const char *part; (part = strsep(&rest, ":")) != NULL;)
        if (*part != '\0' && !take_modifiers(part, spelling))
            return sprof_fail(error, "unknown modifier \"%s\" in %s: use u, k or p", part, name);
    return true;
}

static bool set_rate(const char *key, const char *text, struct sprof_event_request *request,
                     struct sprof_error *error)
{
    uint64_t value;
    if (!text || !sprof_parse_count(text, &value) || value == 0 || value > INT64_MAX)
        return sprof_fail(error, "%s in %s needs a number above 0", key, request->name);
    if (request->attr.sample_period != 0)
        return sprof_fail(error, "%s has more than one period or freq", request->name);
    request->attr.freq = strcasecmp(key, "freq") == 0;
    request->attr.sample_period = value;
    return true;
}

/* `pmu` is NULL when the terms follow an event's name. */
static bool apply_term(const struct sprof_pmus *pmus, const struct sprof_pmu *pmu, char *value,
                       struct sprof_event_request *request, struct sprof_error *error)
{
    const char *key = strsep(&value, "=");
    if (strcasecmp(key, "period") == 0 || strcasecmp(key, "freq") == 0)
        return set_rate(key, value, request, error);
    if (strcasecmp(key, "name") == 0 && value && *value != '\0') {
        snprintf(request->name, sizeof(request->name), "%s", value);
        return true;
    }
    if (!pmu)
        return sprof_fail(error, "unknown term \"%s\" in %s: use period=N, freq=HZ or name=TEXT",
                          key, request->name);
    struct perf_event_attr generic;
    if (!value && sprof_pmus_core(pmus, pmu->type) && sprof_encode_generic(key, &generic) &&
        sprof_event_is_generic(&generic) && !sprof_pmu_has_alias(pmus, pmu, key))
        return sprof_encode_generic(key, &request->attr);
    return sprof_apply_pmu_term(pmus, pmu, key, value, &request->attr, error);
}

static bool apply_spelling(const struct sprof_pmus *pmus, const struct sprof_pmu *pmu,
                           struct spelling spelling, struct sprof_event_request *request,
                           struct sprof_error *error)
{
    char *terms = spelling.terms;
    for (char *term; (term = strsep(&terms, ", ")) != NULL;)
        if (*term != '\0' && !apply_term(pmus, pmu, term, request, error))
            return false;
    struct perf_event_attr *attr = &request->attr;
    if (spelling.user || spelling.kernel) {
        attr->exclude_user = !spelling.user;
        attr->exclude_kernel = !spelling.kernel;
    }
    if (attr->exclude_user && attr->exclude_kernel)
        return sprof_fail(error, "%s leaves out both user and kernel mode", request->name);
    if (spelling.precision > 0)
        attr->precise_ip = SPROF_MIN(spelling.precision, MAX_PRECISION) & MAX_PRECISION;
    request->insists_on_kernel = spelling.kernel || attr->exclude_user;
    return true;
}

struct parser {
    const struct sprof_pmus *pmus;
    sprof_event_requests *requests;
    struct spelling spelling;
    struct sprof_error *error;
};

/* `core` is the only type of core that the request is for, or NULL. */
static bool push(const struct parser *parser, struct sprof_event_request request,
                 const struct sprof_pmu *core)
{
    if (core && sprof_pmus_are_hybrid(parser->pmus)) {
        request.core = core;
        if (sprof_event_is_generic(&request.attr))
            request.attr.config |= (uint64_t)core->type << PERF_PMU_TYPE_SHIFT;
    }
    /* The last place is kept for an event that sprof adds. */
    if (parser->requests->count >= SPROF_MAX_EVENTS - 1)
        return sprof_fail(parser->error, "there are more than %d events", SPROF_MAX_EVENTS - 1);
    return sprof_vec_push(parser->requests, request) || sprof_out_of_memory(parser->error);
}

/* A raw code belongs to the PMU of that type, if there is one. Arm's cores have none, and share
 * their codes. */
static bool add_encoded(const struct parser *parser, struct sprof_event_request request)
{
    const struct sprof_pmus *pmus = parser->pmus;
    if (!apply_spelling(pmus, NULL, parser->spelling, &request, parser->error))
        return false;
    if (!sprof_pmus_are_hybrid(pmus) || !sprof_event_is_generic(&request.attr))
        return push(parser, request, sprof_pmus_core(pmus, request.attr.type));
    for (size_t i = 0; i < pmus->cores.count; i++)
        if (!push(parser, request, &pmus->cores.items[i]))
            return false;
    return true;
}

static bool add_on_pmu(const struct parser *parser, struct sprof_event_request request,
                       const struct sprof_pmu *pmu, const char *alias)
{
    const struct sprof_pmus *pmus = parser->pmus;
    request.attr.type = pmu->type;
    return (!alias || sprof_apply_pmu_term(pmus, pmu, alias, NULL, &request.attr, parser->error)) &&
           apply_spelling(pmus, pmu, parser->spelling, &request, parser->error) &&
           push(parser, request, sprof_pmus_core(pmus, pmu->type));
}

static bool add_from_libpfm(const struct parser *parser, struct sprof_event_request request)
{
    const char *name = parser->spelling.head;
    struct sprof_error *error = parser->error;
    enum sprof_libpfm_result result = sprof_libpfm_encode(name, &request.attr, error);
    if (result == SPROF_LIBPFM_ENCODED)
        return add_encoded(parser, request);
    if (result == SPROF_LIBPFM_REFUSED)
        return sprof_fail(error, "cannot use the event %s: %s", name, error->message);
    sprof_error_set(error, "unknown event \"%s\" (%s)", name, error->message);
    sprof_suggest_names(parser->pmus, name, error);
    return false;
}

static bool add_parts(const struct parser *parser, struct sprof_event_request request)
{
    const struct sprof_pmus *pmus = parser->pmus;
    const char *head = parser->spelling.head;
    request.attr.type = PERF_TYPE_RAW;
    if (sprof_encode_generic(head, &request.attr) ||
        sprof_parse_raw_code(head, &request.attr.config))
        return add_encoded(parser, request);
    struct sprof_pmu pmu;
    if (parser->spelling.terms[0] != '\0' && sprof_pmus_find(pmus, head, &pmu))
        return add_on_pmu(parser, request, &pmu, NULL);
    if (strcasecmp(head, "cpu") == 0)
        return sprof_fail(
            parser->error,
            "cannot use the event %s: this machine has no PMU named cpu. Run sprof doctor",
            request.name);

    size_t count_before = parser->requests->count;
    for (size_t i = 0; i < pmus->cores.count; i++) {
        const struct sprof_pmu *core = &pmus->cores.items[i];
        if (sprof_pmu_has_alias(pmus, core, head) && !add_on_pmu(parser, request, core, head))
            return false;
    }
    return parser->requests->count > count_before || add_from_libpfm(parser, request);
}

static bool add_event(const struct sprof_pmus *pmus, const char *text, size_t length,
                      sprof_event_requests *requests, struct sprof_error *error)
{
    for (; length > 0 && isspace((unsigned char)*text); length--)
        text++;
    while (length > 0 && isspace((unsigned char)text[length - 1]))
        length--;
    if (length == 0)
        return sprof_fail(error, "an event's name is empty");
    if (length >= SPROF_MAX_EVENT_NAME)
        return sprof_fail(error, "an event's name is over %d bytes", SPROF_MAX_EVENT_NAME - 1);
    if (*text == '{')
        return sprof_fail(error, "events cannot be grouped: list them without braces");

    struct sprof_event_request request = {0};
    memcpy(request.name, text, length);
    struct parser parser = {.pmus = pmus, .requests = requests, .error = error};
    size_t first = requests->count;
    if (!split(request.name, &parser.spelling, error) || !add_parts(&parser, request))
        return false;
    /* Reports add up events of one name, which would double the figures. */
    for (size_t i = 0; i < first; i++)
        if (strcasecmp(requests->items[i].name, requests->items[first].name) == 0)
            return sprof_fail(error, "the event %s is given twice", requests->items[first].name);
    return true;
}

bool sprof_parse_events(const struct sprof_pmus *pmus, const char *list,
                        sprof_event_requests *requests, struct sprof_error *error)
{
    for (;;) {
        size_t length = 0;
        for (bool in_terms = false; list[length] && (in_terms || list[length] != ','); length++)
            in_terms ^= list[length] == '/';
        if (!add_event(pmus, list, length, requests, error))
            return false;
        if (list[length] == '\0')
            return true;
        list += length + 1;
    }
}

size_t sprof_event_part_count(const sprof_event_requests *requests, size_t first)
{
    size_t end = first + 1;
    while (end < requests->count &&
           strcmp(requests->items[end].name, requests->items[first].name) == 0)
        end++;
    return end - first;
}

bool sprof_request_covers(const struct sprof_event_request *request, int cpu)
{
    for (size_t i = 0; request->core && i < request->core->cpus.count; i++)
        if (request->core->cpus.items[i] == cpu)
            return true;
    return !request->core;
}
