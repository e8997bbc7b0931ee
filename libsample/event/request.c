#include "event/request.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "event/kind.h"
#include "event/known_names.h"
#include "event/libpfm.h"
#include "event/pmu_terms.h"
#include "event/spelling.h"
#include "event/tracefs.h"
#include "event/uprobe.h"
#include "sprof/run.h"
#include "support/units.h"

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

static bool set_name(const char *text, struct sprof_event_request *request,
                     struct sprof_error *error)
{
    text += *text == '\'';
    int length = (int)strcspn(text, "'");
    if (length == 0)
        return sprof_fail(error, "name in %s is empty", request->name);
    snprintf(request->name, sizeof(request->name), "%.*s", length, text);
    return true;
}

/* `pmu` is NULL when the terms follow an event's name. */
static bool apply_term(const struct sprof_pmus *pmus, const struct sprof_pmu *pmu, char *value,
                       struct sprof_event_request *request, struct sprof_error *error)
{
    const char *key = strsep(&value, "=");
    if (strcasecmp(key, "period") == 0 || strcasecmp(key, "freq") == 0)
        return set_rate(key, value, request, error);
    if (strcasecmp(key, "name") == 0 && value)
        return set_name(value, request, error);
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
                           struct sprof_spelling spelling, struct sprof_event_request *request,
                           struct sprof_error *error)
{
    char *terms = spelling.terms;
    for (char *term; (term = sprof_next_field(&terms, ", ")) != NULL;)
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
        attr->precise_ip = SPROF_MIN(spelling.precision, SPROF_MAX_PRECISION) & SPROF_MAX_PRECISION;
    request->insists_on_kernel = spelling.kernel || attr->exclude_user;
    return true;
}

struct parser {
    const struct sprof_pmus *pmus;
    sprof_event_requests *requests;
    struct sprof_spelling spelling;
    struct sprof_error *error;
    uint32_t group; /* the latest */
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

/* Whether an unknown name is at fault only in what follows its last colon. */
static bool has_bad_modifier(const struct sprof_pmus *pmus, const char *name)
{
    const char *colon = strrchr(name, ':');
    if (!colon)
        return false;
    char base[SPROF_MAX_EVENT_NAME];
    snprintf(base, sizeof(base), "%.*s", (int)(colon - name), name);
    struct perf_event_attr attr = {0};
    bool is_known = sprof_encode_generic(base, &attr) || sprof_parse_raw_code(base, &attr.config);
    for (size_t i = 0; i < pmus->cores.count; i++)
        is_known |= sprof_pmu_has_alias(pmus, &pmus->cores.items[i], base);
    return is_known || sprof_asks_for_leader_sampling(colon + 1);
}

/* Without tracefs it gets no id, and is refused like any event that the machine cannot give. */
static bool add_unknown_tracepoint(const struct parser *parser, struct sprof_event_request request)
{
    const char *name = parser->spelling.head;
    if (!sprof_tracefs_obstacle(parser->pmus->system))
        return sprof_fail(parser->error,
                          "unknown event \"%s\". Run sprof list '%.*s:*' for such tracepoints",
                          name, (int)strcspn(name, ":"), name);
    request.attr.type = PERF_TYPE_TRACEPOINT;
    request.attr.config = 0;
    return add_encoded(parser, request);
}

static bool add_probe(const struct parser *parser, struct sprof_event_request request)
{
    const char *place = parser->spelling.head;
    const char *colon = strchr(place, ':');
    if (!colon || colon == place || colon[1] == '\0')
        return sprof_fail(parser->error, "%s is not of the form " SPROF_PROBE_FORM, request.name);
    snprintf(request.probed_place, sizeof(request.probed_place), "%s", place);
    request.is_probe = true;
    request.attr.type = PERF_TYPE_SOFTWARE;
    request.attr.config = PERF_COUNT_SW_BPF_OUTPUT;
    if (!add_encoded(parser, request))
        return false;
    return !parser->requests->items[parser->requests->count - 1].attr.freq ||
           sprof_fail(parser->error, "%s takes period=N, and no freq", request.name);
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
    if (has_bad_modifier(parser->pmus, name))
        return sprof_refuse_modifier(strrchr(name, ':') + 1, request.name, error);
    if (strcmp(name, SPROF_WALL_CLOCK_NAME) == 0)
        return sprof_fail(error, "wall-clock is no event for -e: sprof record --wall adds it");
    /* Vendors' names are in capitals. */
    if (sprof_looks_like_tracepoint(name) && islower((unsigned char)*name))
        return add_unknown_tracepoint(parser, request);
    sprof_error_set(error, "unknown event \"%s\" (%s)", name, error->message);
    sprof_suggest_names(parser->pmus, name, error);
    return false;
}

static bool add_parts(const struct parser *parser, struct sprof_event_request request)
{
    const struct sprof_pmus *pmus = parser->pmus;
    const char *head = parser->spelling.head;
    if (parser->spelling.is_probe)
        return add_probe(parser, request);
    request.attr.type = PERF_TYPE_RAW;
    if (sprof_encode_generic(head, &request.attr) ||
        sprof_encode_tracepoint(pmus->system, head, &request.attr) ||
        sprof_parse_raw_code(head, &request.attr.config))
        return add_encoded(parser, request);
    struct sprof_pmu pmu;
    if (parser->spelling.terms[0] != '\0' && sprof_pmus_find(pmus, head, &pmu))
        return add_on_pmu(parser, request, &pmu, NULL);
    if (strcasecmp(head, "cpu") == 0 && pmus->cores.count > 0)
        return sprof_fail(parser->error, "cannot use the event %s: this CPU's PMU is named %s",
                          request.name, pmus->cores.items[0].name);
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

/* Reports add up events of one name, which would double the figures. Groups often share a leader,
 * which is sampled once. */
static bool settle_repeat(sprof_event_requests *requests, size_t first, struct sprof_error *error)
{
    const struct sprof_event_request *added = &requests->items[first];
    for (size_t i = 0; i < first; i++) {
        const struct sprof_event_request *earlier = &requests->items[i];
        if (strcasecmp(earlier->name, added->name) != 0)
            continue;
        if (!(earlier->was_grouped || added->was_grouped) ||
            memcmp(&earlier->attr, &added->attr, sizeof(added->attr)) != 0)
            return sprof_fail(error, "the event %s is given twice", added->name);
        requests->count = first;
        break;
    }
    return true;
}

static bool add_event(void *context, const char *text, enum sprof_grouping grouping)
{
    struct parser *shared = context;
    if (grouping == SPROF_OPENS_GROUP)
        shared->group = (uint32_t)shared->requests->count + 1;
    struct parser parser = *shared;
    bool is_grouped = grouping != SPROF_ALONE;
    struct sprof_event_request request = {.was_grouped = is_grouped,
                                          .group = is_grouped ? parser.group : 0};
    snprintf(request.name, sizeof(request.name), "%s", text);
    size_t first = parser.requests->count;
    return sprof_split_event(text, &parser.spelling, parser.error) && add_parts(&parser, request) &&
           settle_repeat(parser.requests, first, parser.error);
}

bool sprof_parse_events(const struct sprof_pmus *pmus, const char *list,
                        sprof_event_requests *requests, struct sprof_error *error)
{
    struct parser parser = {.pmus = pmus, .requests = requests, .error = error};
    return sprof_split_event_list(list, (struct sprof_event_taker){&parser, add_event}, error);
}

size_t sprof_event_part_count(const sprof_event_requests *requests, size_t first)
{
    size_t end = first + 1;
    while (end < requests->count &&
           strcmp(requests->items[end].name, requests->items[first].name) == 0)
        end++;
    return end - first;
}

int sprof_request_trial_cpu(const struct sprof_event_request *request)
{
    return request->core && request->core->cpus.count > 0 ? request->core->cpus.items[0]
                                                          : SPROF_ANY_CPU;
}

bool sprof_request_covers(const struct sprof_event_request *request, int cpu)
{
    for (size_t i = 0; request->core && i < request->core->cpus.count; i++)
        if (request->core->cpus.items[i] == cpu)
            return true;
    return !request->core;
}

bool sprof_request_can_have_history(const struct sprof_event_request *request)
{
    return !request->count_only && sprof_kind_of(&request->attr)->fields & PERF_SAMPLE_BRANCH_STACK;
}
