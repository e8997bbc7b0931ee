#include "sprof/pyroscope.h"

#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>
#include <resolv.h>
#include <string.h>
#include <xxhash.h>

#include "export/pprof.h"
#include "load/load.h"
#include "support/clock.h"
#include "support/text.h"

#define LABEL_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

/* The server's defaults. Four labels of its 30 are kept for those that sprof adds. */
enum {
    MAX_LABELS = 26,
    MAX_LABEL_NAME = 1024,
    MAX_LABEL_VALUE = 2048,
    MAX_STACKS = 16000,
    /* Its rate limiter never lets more than 2 MiB through at once, for all of a tenant's hosts. */
    MAX_PLAIN_SIZE = 1 << 20,
};

struct push {
    const struct sprof_pyroscope_options *options;
    const char *service_name;
    struct sprof_pprof_part part;
    size_t cells_to_try;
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
    if (strncmp(label, SPROF_PYROSCOPE_DAY_LABEL "=", name_length + 1) == 0)
        return sprof_fail(error, "--label %s: that name is sprof's own", label);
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

/* `context` is a map from threads to their samples. */
static bool count_sample(void *context, const struct sprof_sample *sample,
                         struct sprof_error *error)
{
    uint64_t *samples = sprof_map_put(context, &sample->thread, sizeof(sample->thread), NULL);
    if (!samples)
        return sprof_out_of_memory(error);
    ++*samples;
    return true;
}

static const char *busiest_process(const struct sprof_catalog *catalog,
                                   const struct sprof_map *threads)
{
    struct sprof_map processes = SPROF_MAP_OF(uint64_t);
    const char *busiest = "sprof";
    uint64_t most = 0;
    for (size_t i = 0; i < sprof_map_count(threads); i++) {
        const uint64_t *samples = sprof_map_at(threads, i);
        const uint32_t *thread = sprof_map_key(samples);
        const char *name = sprof_catalog_thread(catalog, *thread)->process_name;
        uint64_t *sum = *name ? sprof_map_put(&processes, name, strlen(name), NULL) : NULL;
        if (sum && (*sum += *samples) > most) {
            most = *sum;
            busiest = name;
        }
    }
    sprof_map_clear(&processes);
    return busiest;
}

static json_t *make_labels(const struct push *push, const char *metric)
{
    const struct sprof_profile *profile = push->part.profile;
    struct sprof_strings given = push->options->labels;
    json_t *labels = json_array();
    const char *host = sprof_run_property(&profile->recordings.items[0].run, SPROF_PROPERTY_HOST);
    bool ok = add_label(labels, "__name__", metric) &&
              (has_label(given, "service_name=") ||
               add_label(labels, "service_name", push->service_name)) &&
              (has_label(given, "host=") || !host || !*host || add_label(labels, "host", host));
    ok = ok && (!push->part.stand_in_ns || add_label(labels, SPROF_PYROSCOPE_DAY_LABEL, "unknown"));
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

/* Encodes the next run of cells that fits the server's limits. */
static bool encode_next_part(struct push *push, struct sprof_pprof_bytes *bytes)
{
    struct sprof_pprof_part *part = &push->part;
    part->first_cell = part->end_cell;
    size_t left = part->profile->cells.count - part->first_cell;
    for (size_t count = SPROF_MIN(left, push->cells_to_try);; count /= 2) {
        part->end_cell = part->first_cell + count;
        if (!sprof_pprof_encode(part, bytes))
            return false;
        if (bytes->plain_size <= MAX_PLAIN_SIZE || count == 1) {
            push->cells_to_try = SPROF_MIN(2 * count, MAX_STACKS);
            return true;
        }
        free(bytes->gzipped);
    }
}

static bool push_next_part(struct push *push, json_t *labels, struct sprof_error *error)
{
    struct sprof_pprof_bytes bytes;
    char *body = encode_next_part(push, &bytes) ? make_body(labels, &bytes) : NULL;
    bool ok = body || sprof_out_of_memory(error);
    if (ok && bytes.sample_count > 0) {
        ok = push->options->take_body(push->options->context, body, error);
        /* Of the profiles with the same labels and time, the server keeps one. */
        push->part.delay_ns += SPROF_NS_PER_MS;
    }
    free(body);
    free(bytes.gzipped);
    return ok;
}

static bool push_event(struct push *push, uint32_t event, bool is_cpu_time,
                       struct sprof_error *error)
{
    const struct sprof_profile *profile = push->part.profile;
    const char *metric = is_cpu_time ? "process_cpu" : "perf_event";
    const char *name = is_cpu_time ? "cpu" : profile->events.items[event].name;
    if (sprof_profile_unit(profile, event) == SPROF_UNIT_WALL_NS)
        metric = name = "wall";
    /* The server joins type names with colons, and refuses hyphens in them. */
    char type[128];
    snprintf(type, sizeof(type), "%s", name);
    for (char *at = type; *(at += strspn(at, LABEL_CHARACTERS));)
        *at = '_';
    push->part.events = &(struct sprof_pprof_event){event, "samples", type};
    push->part.end_cell = 0;
    push->cells_to_try = MAX_STACKS;
    json_t *labels = make_labels(push, metric);
    bool ok = labels || sprof_out_of_memory(error);
    while (ok && push->part.end_cell < profile->cells.count)
        ok = push_next_part(push, labels, error);
    json_decref(labels);
    push->part.events = NULL;
    return ok;
}

/* The server would take the present time too, but for all parts alike, and with no mark. */
static void date_if_undated(struct push *push, const struct sprof_input *input)
{
    const struct sprof_profile *profile = push->part.profile;
    for (size_t i = 0; i < profile->recordings.count; i++)
        if (profile->recordings.items[i].run.tallies[SPROF_RUN_WALL_START_NS].known)
            return;
    push->part.stand_in_ns = sprof_clock_ns(CLOCK_REALTIME);
    struct sprof_error note;
    sprof_error_set(
        &note,
        "%s does not say when it was recorded: it is sent with the present time and the "
        "label " SPROF_PYROSCOPE_DAY_LABEL "=unknown, and counts again if pushed again",
        profile->recordings.items[0].path);
    if (input->take_note)
        input->take_note(input->note_context, note.message);
}

bool sprof_pyroscope_bodies(const struct sprof_input *input,
                            const struct sprof_pyroscope_options *options,
                            struct sprof_error *error)
{
    if (!sprof_pyroscope_check_labels(options->labels, error))
        return false;
    struct sprof_map threads = SPROF_MAP_OF(uint64_t);
    const struct sprof_profile_needs needs = {
        .observer = {.take = count_sample, .context = &threads}};
    struct sprof_profile profile;
    struct sprof_summary summary = {0};
    bool ok = sprof_profile_load(&profile, input, &needs, error) &&
              sprof_summarize(&summary, &profile, error);
    struct push push = {.options = options,
                        .service_name = busiest_process(profile.catalog, &threads),
                        .part = {.profile = &profile, .summary = &summary, .event_count = 1}};
    if (ok)
        date_if_undated(&push, input);
    bool has_cpu_time = false;
    for (uint32_t event = 0; ok && event < profile.events.count; event++) {
        bool is_cpu_time = !has_cpu_time && sprof_profile_is_clock(&profile, event);
        has_cpu_time |= is_cpu_time;
        ok = push_event(&push, event, is_cpu_time, error);
    }
    sprof_map_clear(&threads);
    sprof_summary_clear(&summary);
    sprof_profile_clear(&profile);
    return ok;
}

/* No finer than a day, since each value makes a series, of which the server takes only so many. */
static bool add_day_label(json_t *labels, int64_t time_ns)
{
    for (size_t i = 0; i < json_array_size(labels); i++) {
        const char *name = json_string_value(json_object_get(json_array_get(labels, i), "name"));
        if (name && strcmp(name, SPROF_PYROSCOPE_DAY_LABEL) == 0)
            return true;
    }
    time_t seconds = time_ns / (int64_t)SPROF_NS_PER_S;
    struct tm date;
    char day[sizeof("2030-01-31")];
    return gmtime_r(&seconds, &date) && strftime(day, sizeof(day), "%F", &date) > 0 &&
           add_label(labels, SPROF_PYROSCOPE_DAY_LABEL, day);
}

static bool decode_base64(const char *text, struct sprof_pprof_bytes *bytes)
{
    size_t room = strlen(text) + 1;
    bytes->gzipped = malloc(room);
    int size = bytes->gzipped ? b64_pton(text, bytes->gzipped, room) : -1;
    bytes->size = (size_t)SPROF_MAX(size, 0);
    return size > 0;
}

char *sprof_pyroscope_redate(const char *body, uint64_t time_ns)
{
    json_t *request = json_loads(body, 0, NULL);
    json_t *labels;
    const char *base64;
    struct sprof_pprof_bytes bytes = {0};
    int64_t swapped_ns = (int64_t)time_ns;
    bool ok = json_unpack(request, "{s:[{s:o, s:[{s:s}]}]}", "series", "labels", &labels, "samples",
                          "rawProfile", &base64) == 0 &&
              decode_base64(base64, &bytes) && sprof_pprof_swap_time(&bytes, &swapped_ns) &&
              add_day_label(labels, swapped_ns);
    char *redated = ok ? make_body(labels, &bytes) : NULL;
    free(bytes.gzipped);
    json_decref(request);
    return redated;
}
