#include "import/metadata.h"

#include <stdio.h>

#include "import/format.h"
#include "support/buffer.h"

enum {
    EVENT_TYPE_NAME_SIZE = 64,
    MAX_PROPERTY_SIZE = 64 << 10,
    CLOCK_DATA_VERSION = 1
};

/* A string that follows its padded size. "" when it is damaged. */
static const char *sized_string(struct sprof_cursor *bytes)
{
    struct sprof_cursor field = sprof_cursor_slice(bytes, sprof_cursor_u32(bytes));
    return sprof_cursor_string(&field);
}

static bool set_property(struct sprof_run *run, const char *key, const char *prefix,
                         const char *value)
{
    char *text;
    if (!*value)
        return true;
    if (asprintf(&text, "%s%.*s", prefix, MAX_PROPERTY_SIZE, value) < 0)
        return false;
    bool set = sprof_run_set_property(run, key, text);
    free(text);
    return set;
}

static bool take_command(struct sprof_metadata *metadata, struct sprof_cursor bytes)
{
    struct sprof_buffer text = {0};
    for (uint32_t left = sprof_cursor_u32(&bytes); left > 0 && bytes.left > 0; left--) {
        const char *word = sized_string(&bytes);
        sprof_buffer_bytes(&text, " ", text.bytes.count > 0);
        sprof_buffer_bytes(&text, word, strlen(word));
    }
    sprof_buffer_string(&text, "");
    bool set = !text.failed &&
               set_property(metadata->run, SPROF_PROPERTY_COMMAND, "", (char *)text.bytes.items);
    sprof_buffer_free(&text);
    return set;
}

static bool is_kernel_proper(uint32_t mode, const char *path)
{
    return mode == PERF_RECORD_MISC_KERNEL && (strstr(path, "[kernel") || strstr(path, "/vmlinux"));
}

static bool take_build_id(struct sprof_metadata *metadata, uint16_t misc, struct sprof_cursor body)
{
    sprof_cursor_u32(&body); /* the machine's pid */
    const uint8_t *field = sprof_cursor_bytes(&body, SPROF_PERF_BUILD_ID_FIELD_SIZE);
    const char *path = sprof_cursor_string(&body);
    uint32_t mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;
    if (body.failed || mode == PERF_RECORD_MISC_GUEST_KERNEL ||
        mode == PERF_RECORD_MISC_GUEST_USER ||
        sprof_map_count(&metadata->build_ids) == SPROF_MAX_LISTED_BUILD_IDS)
        return true;
    static const uint8_t none[SPROF_PERF_BUILD_ID_SIZE];
    size_t size = sizeof(none);
    if (misc & SPROF_PERF_MISC_BUILD_ID_SIZE)
        size = SPROF_MIN(size, field[SPROF_PERF_BUILD_ID_SIZE]);
    if (memcmp(field, none, size) == 0)
        return true;

    path = is_kernel_proper(mode, path) ? SPROF_PERF_KERNEL_NAME : path;
    struct sprof_build_id build_id = sprof_build_id_from(field, size);
    bool added;
    metadata->build_ids.value_size = sizeof(build_id);
    struct sprof_build_id *listed = sprof_map_put(&metadata->build_ids, path, strlen(path), &added);
    if (listed)
        *listed = added || sprof_build_id_equal(listed, &build_id) ? build_id
                                                                   : (struct sprof_build_id){0};
    return listed != NULL;
}

static bool take_build_ids(struct sprof_metadata *metadata, struct sprof_cursor bytes)
{
    while (bytes.left > 0) {
        sprof_cursor_u32(&bytes);
        uint16_t misc = sprof_cursor_u16(&bytes);
        uint64_t size = sprof_cursor_u16(&bytes);
        if (!take_build_id(metadata, misc,
                           sprof_cursor_slice(&bytes, size - sizeof(struct perf_event_header))))
            return false;
    }
    return true;
}

static bool take_event_names(struct sprof_metadata *metadata, struct sprof_cursor bytes)
{
    uint32_t count = sprof_cursor_u32(&bytes);
    uint32_t attr_size = sprof_cursor_u32(&bytes);
    for (uint32_t i = 0; i < count && bytes.left > 0; i++) {
        sprof_cursor_bytes(&bytes, attr_size);
        uint64_t id_count = sprof_cursor_u32(&bytes);
        const char *name = sized_string(&bytes);
        struct sprof_cursor ids = sprof_cursor_slice(&bytes, id_count * sizeof(uint64_t));
        uint32_t index = ids.left > 0
                             ? sprof_perf_source_with_id(&metadata->sources, sprof_cursor_u64(&ids))
                             : i;
        if (!sprof_perf_source_set_name(&metadata->sources, index, name, SIZE_MAX))
            return false;
    }
    return true;
}

static bool take_clock(struct sprof_metadata *metadata, struct sprof_cursor bytes)
{
    uint32_t version = sprof_cursor_u32(&bytes);
    sprof_cursor_u32(&bytes); /* which clock */
    uint64_t wall_ns = sprof_cursor_u64(&bytes);
    uint64_t clock_ns = sprof_cursor_u64(&bytes);
    if (version == CLOCK_DATA_VERSION && !bytes.failed)
        sprof_tally_set(&metadata->wall_offset_ns, wall_ns - clock_ns);
    return true;
}

/* A line of "name,type,config" for each event. Generic events keep the names that perf uses. */
static bool take_simpleperf_names(struct sprof_perf_sources *sources, const char *lines)
{
    for (size_t i = 0; i < sources->all.count && *lines; i++) {
        uint32_t type = sources->all.items[i].attr.type;
        if (type != PERF_TYPE_HARDWARE && type != PERF_TYPE_SOFTWARE &&
            !sprof_perf_source_set_name(sources, i, lines, strcspn(lines, ",\n")))
            return false;
        lines = strchrnul(lines, '\n');
        lines += *lines == '\n';
    }
    return true;
}

static bool take_simpleperf_facts(struct sprof_metadata *metadata, struct sprof_cursor bytes)
{
    bool taken = true;
    while (taken && bytes.left > 0) {
        const char *key = sprof_cursor_string(&bytes);
        const char *value = sprof_cursor_string(&bytes);
        if (strcmp(key, "event_type_info") == 0)
            taken = take_simpleperf_names(&metadata->sources, value);
        else if (strcmp(key, "simpleperf_version") == 0)
            taken = set_property(metadata->run, SPROF_PROPERTY_RECORDER, "simpleperf ", value);
        else if (strcmp(key, "trace_offcpu") == 0)
            metadata->traces_off_cpu = strcmp(value, "true") == 0;
    }
    return taken;
}

/* A feature is either a string that becomes a property, or has a function to take it. */
static const struct feature {
    const char *property;
    const char *prefix;
    bool (*take)(struct sprof_metadata *metadata, struct sprof_cursor bytes);
} features[SPROF_FEATURE_COUNT] = {
    [SPROF_FEATURE_HOSTNAME] = {SPROF_PROPERTY_HOST, "", NULL},
    [SPROF_FEATURE_OSRELEASE] = {SPROF_PROPERTY_KERNEL, "", NULL},
    [SPROF_FEATURE_VERSION] = {SPROF_PROPERTY_RECORDER, "perf ", NULL},
    [SPROF_FEATURE_ARCH] = {SPROF_PROPERTY_ARCH, "", NULL},
    [SPROF_FEATURE_CPUDESC] = {SPROF_PROPERTY_CPU, "", NULL},
    [SPROF_FEATURE_BUILD_ID] = {.take = take_build_ids},
    [SPROF_FEATURE_CMDLINE] = {.take = take_command},
    [SPROF_FEATURE_EVENT_DESC] = {.take = take_event_names},
    [SPROF_FEATURE_CLOCK_DATA] = {.take = take_clock},
    [SPROF_FEATURE_SIMPLEPERF_META_INFO] = {.take = take_simpleperf_facts},
};

bool sprof_metadata_wants_feature(uint64_t feature)
{
    return feature < SPROF_FEATURE_COUNT && (features[feature].property || features[feature].take);
}

bool sprof_metadata_take_feature(struct sprof_metadata *metadata, uint64_t feature,
                                 struct sprof_cursor bytes, struct sprof_error *error)
{
    if (!sprof_metadata_wants_feature(feature))
        return true;
    const struct feature *known = &features[feature];
    bool taken = known->take ? known->take(metadata, bytes)
                             : set_property(metadata->run, known->property, known->prefix,
                                            sized_string(&bytes));
    return taken || sprof_out_of_memory(error);
}

bool sprof_metadata_take_event_types(struct sprof_metadata *metadata, struct sprof_cursor bytes)
{
    struct sprof_perf_sources *sources = &metadata->sources;
    while (bytes.left > sizeof(uint64_t)) {
        uint64_t config = sprof_cursor_u64(&bytes);
        struct sprof_cursor name =
            sprof_cursor_slice(&bytes, SPROF_MIN(bytes.left, EVENT_TYPE_NAME_SIZE));
        /* The list does not give the type, so a config that two events share names neither. */
        size_t index = 0;
        size_t matches = 0;
        for (size_t i = 0; i < sources->all.count; i++) {
            if (sources->all.items[i].attr.config == config) {
                index = i;
                matches++;
            }
        }
        if (matches == 1 &&
            !sprof_perf_source_set_name(sources, index, (const char *)name.at, name.left))
            return false;
    }
    return true;
}

static bool take_attr(struct sprof_perf_sources *sources, struct sprof_cursor body,
                      struct sprof_error *error)
{
    struct sprof_cursor start = body;
    sprof_cursor_u32(&start);
    uint32_t size = sprof_cursor_u32(&start);
    bool taken = sprof_perf_sources_add(
        sources, sprof_cursor_slice(&body, size ? size : PERF_ATTR_SIZE_VER0), error);
    while (taken && body.left >= sizeof(uint64_t))
        taken = sprof_perf_sources_add_id(sources, sources->all.count - 1, sprof_cursor_u64(&body),
                                          error);
    return taken;
}

static bool take_event_update(struct sprof_perf_sources *sources, struct sprof_cursor body)
{
    uint64_t kind = sprof_cursor_u64(&body);
    uint32_t index = sprof_perf_source_with_id(sources, sprof_cursor_u64(&body));
    return kind != SPROF_PERF_UPDATE_NAME ||
           sprof_perf_source_set_name(sources, index, (const char *)body.at, body.left);
}

static bool take_simpleperf_ids(struct sprof_perf_sources *sources, struct sprof_cursor body,
                                struct sprof_error *error)
{
    bool taken = true;
    for (uint64_t left = sprof_cursor_u64(&body); taken && left > 0 && body.left > 0; left--) {
        uint64_t index = sprof_cursor_u64(&body);
        taken = sprof_perf_sources_add_id(sources, index, sprof_cursor_u64(&body), error);
    }
    return taken;
}

bool sprof_metadata_take_record(struct sprof_metadata *metadata,
                                const struct perf_event_header *header, struct sprof_error *error)
{
    struct sprof_cursor body = sprof_record_body(header);
    switch (header->type) {
    case SPROF_PERF_ATTR:
        return take_attr(&metadata->sources, body, error);
    case SPROF_SIMPLEPERF_EVENT_ID:
        return take_simpleperf_ids(&metadata->sources, body, error);
    case SPROF_PERF_EVENT_TYPE:
        return sprof_metadata_take_event_types(metadata, body) || sprof_out_of_memory(error);
    case SPROF_PERF_EVENT_UPDATE:
        return take_event_update(&metadata->sources, body) || sprof_out_of_memory(error);
    case SPROF_PERF_BUILD_ID:
        return take_build_id(metadata, header->misc, body) || sprof_out_of_memory(error);
    case SPROF_PERF_FEATURE: {
        uint64_t feature = sprof_cursor_u64(&body);
        return sprof_metadata_take_feature(metadata, feature, body, error);
    }
    default:
        return true;
    }
}

struct sprof_build_id sprof_listed_build_id(const struct sprof_metadata *metadata, const char *path)
{
    const struct sprof_build_id *listed = sprof_map_find(&metadata->build_ids, path, strlen(path));
    return listed ? *listed : (struct sprof_build_id){0};
}

void sprof_metadata_clear(struct sprof_metadata *metadata)
{
    sprof_perf_sources_clear(&metadata->sources);
    sprof_map_clear(&metadata->build_ids);
}
