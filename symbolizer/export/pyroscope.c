#include "sprof/pyroscope.h"

#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>
#include <resolv.h>
#include <string.h>
#include <xxhash.h>

#include "export/pprof.h"
#include "support/text.h"

#define LABEL_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

/* The server's defaults. Three labels of its 30 are kept for those that sprof adds. */
enum {
    MAX_LABELS = 27,
    MAX_LABEL_NAME = 1024,
    MAX_LABEL_VALUE = 2048,
    MAX_STACKS = 16000,
    MAX_PLAIN_SIZE = 4 << 20,
};

struct series {
    const struct sprof_pyroscope_options *options;
    json_t *labels;
    struct sprof_pprof_part part;
};

static bool check_label(const char *label, struct sprof_error *error)
{
    size_t name_length = strspn(label, LABEL_CHARACTERS);
    if (name_length == 0 || label[name_length] != '=' || isdigit((unsigned char)*label))
        return sprof_fail(error,
                          "--label %s: write NAME=VALUE, with a name of letters, digits and _ that "
                          "starts with no digit",
                          label);
    if (strncmp(label, "__", 2) == 0)
        return sprof_fail(error, "--label %s: names that start with __ are the server's own",
                          label);
    size_t value_length = strlen(label + name_length + 1);
    if (value_length == 0 || value_length > MAX_LABEL_VALUE || name_length > MAX_LABEL_NAME)
        return sprof_fail(error, "--label %.40s: a name takes up to %d bytes, and a value 1 to %d",
                          label, MAX_LABEL_NAME, MAX_LABEL_VALUE);
    return true;
}

/* `name` ends at its "=". */
static bool has_label(struct sprof_strings labels, const char *name)
{
    for (size_t i = 0; i < labels.count; i++)
        if (strncmp(labels.items[i], name, strcspn(name, "=") + 1) == 0)
            return true;
    return false;
}

bool sprof_pyroscope_check_labels(struct sprof_strings labels, struct sprof_error *error)
{
    if (labels.count > MAX_LABELS)
        return sprof_fail(error, "there are more than %d labels", MAX_LABELS);
    for (size_t i = 0; i < labels.count; i++) {
        if (!check_label(labels.items[i], error))
            return false;
        if (has_label((struct sprof_strings){labels.items, i}, labels.items[i]))
            return sprof_fail(error, "--label %s: that name is given twice", labels.items[i]);
    }
    return true;
}

static bool add_label(json_t *labels, const char *name, const char *value)
{
    char *text = sprof_text_utf8(value);
    json_t *pair =
        text ? json_pack("{s:s%, s:s}", "name", name, strcspn(name, "="), "value", text) : NULL;
    free(text);
    return json_array_append_new(labels, pair) == 0;
}

/* The process with the most samples. */
static const char *service_name(const struct sprof_profile *profile)
{
    struct sprof_map samples = SPROF_MAP_OF(uint64_t);
    const char *busiest = "sprof";
    uint64_t most = 0;
    for (size_t i = 0; i < sprof_map_count(&profile->cells); i++) {
        const struct sprof_cost *cost = sprof_map_at(&profile->cells, i);
        const struct sprof_cell *cell = sprof_map_key(cost);
        const char *name = sprof_catalog_thread(profile->catalog, cell->thread)->process_name;
        uint64_t *sum = *name ? sprof_map_put(&samples, name, strlen(name), NULL) : NULL;
        if (sum && (*sum += cost->samples) > most) {
            most = *sum;
            busiest = name;
        }
    }
    sprof_map_clear(&samples);
    return busiest;
}

static json_t *make_labels(const struct sprof_profile *profile, struct sprof_strings given,
                           const char *metric)
{
    json_t *labels = json_array();
    const char *host = sprof_run_property(&profile->recordings.items[0].run, SPROF_PROPERTY_HOST);
    bool ok = add_label(labels, "__name__", metric) &&
              (has_label(given, "service_name=") ||
               add_label(labels, "service_name", service_name(profile))) &&
              (has_label(given, "host=") || !host || !*host || add_label(labels, "host", host));
    for (size_t i = 0; ok && i < given.count; i++)
        ok = add_label(labels, given.items[i], strchr(given.items[i], '=') + 1);
    if (ok)
        return labels;
    json_decref(labels);
    return NULL;
}

/* The id follows from the content, so that a body sent twice can be known for the same. */
static char *make_body(json_t *labels, const struct sprof_pprof_bytes *bytes)
{
    XXH128_hash_t hash = XXH3_128bits(bytes->gzipped, bytes->size);
    char id[sizeof("01234567-0123-8123-8123-0123456789ab")];
    snprintf(id, sizeof(id),
             "%08" PRIx64 "-%04" PRIx64 "-8%03" PRIx64 "-8%03" PRIx64 "-%012" PRIx64,
             hash.high64 >> 32, hash.high64 >> 16 & 0xffff, hash.high64 & 0xfff, hash.low64 >> 52,
             hash.low64 & 0xffffffffffff);
    size_t base64_size = (bytes->size + 2) / 3 * 4 + 1;
    char *base64 = malloc(base64_size);
    if (!base64)
        return NULL;
    b64_ntop(bytes->gzipped, bytes->size, base64, base64_size);
    json_t *request = json_pack("{s:[{s:O, s:[{s:s, s:s}]}]}", "series", "labels", labels,
                                "samples", "ID", id, "rawProfile", base64);
    /* Not json_dumps, which drops part of a key when memory runs out. */
    size_t size = json_dumpb(request, NULL, 0, JSON_COMPACT);
    char *body = size > 0 ? calloc(1, size + 1) : NULL;
    if (body && json_dumpb(request, body, size, JSON_COMPACT) != size) {
        free(body);
        body = NULL;
    }
    json_decref(request);
    free(base64);
    return body;
}

/* Takes the next run of cells that fits the server's limits. */
static bool push_next_part(struct series *series, struct sprof_error *error)
{
    struct sprof_pprof_part *part = &series->part;
    size_t cell_count =
        SPROF_MIN(sprof_map_count(&part->profile->cells) - part->end_cell, MAX_STACKS);
    part->first_cell = part->end_cell;
    struct sprof_pprof_bytes bytes = {0};
    bool ok;
    do {
        free(bytes.gzipped);
        part->end_cell = part->first_cell + cell_count;
        ok = sprof_pprof_encode(part, &bytes);
        cell_count /= 2;
    } while (ok && bytes.plain_size > MAX_PLAIN_SIZE && cell_count > 0);

    char *body = ok ? make_body(series->labels, &bytes) : NULL;
    ok = body ? bytes.sample_count == 0 ||
                    series->options->take_body(series->options->context, body, error)
              : sprof_out_of_memory(error);
    free(body);
    free(bytes.gzipped);
    return ok;
}

static bool push_event(const struct sprof_profile *profile, uint32_t event, bool is_cpu_time,
                       const struct sprof_pyroscope_options *options, struct sprof_error *error)
{
    /* The server joins type names with colons, and refuses hyphens in them. */
    char type[128];
    snprintf(type, sizeof(type), "%s", is_cpu_time ? "cpu" : profile->events.items[event].name);
    for (char *at = type; *(at += strspn(at, LABEL_CHARACTERS));)
        *at = '_';
    struct sprof_pprof_event types = {event, "samples", type};
    struct series series = {
        options,
        make_labels(profile, options->labels, is_cpu_time ? "process_cpu" : "perf_event"),
        {.profile = profile, .events = &types, .event_count = 1}};
    bool ok = series.labels || sprof_out_of_memory(error);
    while (ok && series.part.end_cell < sprof_map_count(&profile->cells))
        ok = push_next_part(&series, error);
    json_decref(series.labels);
    return ok;
}

bool sprof_pyroscope_bodies(const struct sprof_input *input,
                            const struct sprof_pyroscope_options *options,
                            struct sprof_error *error)
{
    if (!sprof_pyroscope_check_labels(options->labels, error))
        return false;
    struct sprof_profile profile;
    bool ok =
        sprof_profile_load(&profile, input, &(struct sprof_profile_needs){.threads = true}, error);
    bool has_cpu_time = false;
    for (uint32_t event = 0; ok && event < profile.events.count; event++) {
        bool is_cpu_time = !has_cpu_time && sprof_profile_is_clock(&profile, event);
        has_cpu_time |= is_cpu_time;
        ok = push_event(&profile, event, is_cpu_time, options, error);
    }
    sprof_profile_clear(&profile);
    return ok;
}
