#include "import/sources.h"

#include <stdio.h>

#include "event/data_events.h"
#include "event/describe.h"
#include "event/names.h"
#include "import/event_names.h"
#include "support/clock.h"

static bool is_dummy(const struct perf_event_attr *attr)
{
    return sprof_event_is_software(attr, PERF_COUNT_SW_DUMMY);
}

bool sprof_perf_sources_add(struct sprof_perf_sources *sources, struct sprof_cursor attr,
                            struct sprof_error *error)
{
    if (attr.left < PERF_ATTR_SIZE_VER0)
        return sprof_fail(error, "the description of an event is damaged");
    if (sources->all.count == SPROF_MAX_EVENTS)
        return sprof_fail(error, "it has more than %d events", SPROF_MAX_EVENTS);
    struct sprof_perf_source source = {.event = SPROF_NO_ID};
    memcpy(&source.attr, attr.at, SPROF_MIN(attr.left, sizeof(source.attr)));
    source.layout = sprof_layout_of(&source.attr);
    /* A frequency without periods: clocks keep to it, and other samples weigh the same. */
    if (source.layout.fixed_period == 0)
        source.layout.fixed_period = sprof_event_is_clock(&source.attr) && source.attr.sample_freq
                                         ? SPROF_NS_PER_S / source.attr.sample_freq
                                         : 1;
    sources->has_untimed |=
        !is_dummy(&source.attr) && !(source.attr.sample_type & PERF_SAMPLE_TIME);
    sources->sampling += !is_dummy(&source.attr);
    return sprof_vec_push(&sources->all, source) || sprof_out_of_memory(error);
}

bool sprof_perf_sources_add_id(struct sprof_perf_sources *sources, uint64_t index, uint64_t id,
                               struct sprof_error *error)
{
    if (index >= sources->all.count)
        return true;
    if (sprof_map_count(&sources->by_id) == SPROF_MAX_SOURCE_IDS)
        return sprof_fail(error, "it has more than %d event ids", SPROF_MAX_SOURCE_IDS);
    sources->by_id.value_size = sizeof(uint32_t);
    uint32_t *slot = sprof_map_put(&sources->by_id, &id, sizeof(id), NULL);
    if (!slot)
        return sprof_out_of_memory(error);
    *slot = (uint32_t)index;
    return true;
}

uint32_t sprof_perf_source_with_id(const struct sprof_perf_sources *sources, uint64_t id)
{
    if (sources->all.count == 1)
        return 0;
    const uint32_t *index = sprof_map_find(&sources->by_id, &id, sizeof(id));
    return index ? *index : SPROF_NO_ID;
}

uint32_t sprof_perf_source_of_record(const struct sprof_perf_sources *sources,
                                     const struct perf_event_header *header)
{
    if (sources->all.count <= 1)
        return sources->all.count == 1 ? 0 : SPROF_NO_ID;
    uint64_t id = sprof_peek_id(&sources->all.items[0].layout, header);
    uint32_t index = sprof_perf_source_with_id(sources, id);
    /* The records that perf makes up have no id, and the first event's layout. */
    bool is_first = header->type != PERF_RECORD_SAMPLE || (id == 0 && sources->sampling == 1);
    return index == SPROF_NO_ID && is_first ? 0 : index;
}

bool sprof_perf_source_set_name(struct sprof_perf_sources *sources, size_t index, const char *name,
                                size_t max_length)
{
    if (index >= sources->all.count || sources->all.items[index].name || max_length == 0 || !*name)
        return true;
    sources->all.items[index].name =
        strndup(name, SPROF_MIN(max_length, SPROF_EVENT_NAME_SIZE - 1));
    return sources->all.items[index].name != NULL;
}

/* The same event on each core type of a hybrid CPU gets one name, and so one column. */
static struct sprof_event_name column_name(const struct sprof_perf_sources *sources,
                                           const struct sprof_perf_source *source)
{
    struct sprof_event_name name;
    if (!source->name)
        return sprof_name_of_attr(&source->attr);
    if (sprof_name_without_core_type(source->name, &name)) {
        for (size_t i = 0; i < sources->all.count; i++) {
            const char *other = sources->all.items[i].name;
            struct sprof_event_name twin;
            if (other && strcmp(other, source->name) != 0 &&
                sprof_name_without_core_type(other, &twin) && strcmp(twin.text, name.text) == 0)
                return name;
        }
    }
    memcpy(name.text, source->name, strlen(source->name) + 1);
    return name;
}

/* Events of one name add up, so one that perf was given twice would double the figures. */
static void number_repeat(const struct sprof_perf_sources *sources,
                          const struct sprof_perf_source *source, struct sprof_event_name *name)
{
    unsigned number = 1;
    for (const struct sprof_perf_source *other = sources->all.items; other < source; other++) {
        if (other->attr.type != source->attr.type || other->attr.config != source->attr.config)
            continue;
        struct sprof_event_name other_name = column_name(sources, other);
        number += strcmp(other_name.text, name->text) == 0;
    }
    if (number == 1)
        return;
    size_t length = strnlen(name->text, sizeof(name->text) - sizeof("#4294967295"));
    snprintf(name->text + length, sizeof(name->text) - length, "#%u", number);
}

bool sprof_perf_source_is_off_cpu(const struct sprof_perf_source *source)
{
    return sprof_event_is_software(&source->attr, PERF_COUNT_SW_BPF_OUTPUT) && source->name &&
           strcmp(source->name, "offcpu-time") == 0;
}

/* It takes no samples, and is there only because loads need it. */
static bool is_auxiliary_leader(const struct sprof_perf_source *source)
{
    return source->name && strstr(source->name, SPROF_LOAD_LEADER_NAME);
}

bool sprof_perf_sources_publish(struct sprof_perf_sources *sources, struct sprof_run *run)
{
    for (; sources->published < sources->all.count; sources->published++) {
        struct sprof_perf_source *source = &sources->all.items[sources->published];
        const struct perf_event_attr *attr = &source->attr;
        if (is_dummy(attr) || is_auxiliary_leader(source) || sprof_perf_source_is_off_cpu(source))
            continue;
        struct sprof_event_name name = column_name(sources, source);
        number_repeat(sources, source, &name);
        struct sprof_event event = sprof_describe_attr(name.text, attr);
        sprof_tally_set(&event.tallies[SPROF_EVENT_THROTTLES], 0);
        if (!sprof_run_add_event(run, &event))
            return false;
        source->event = run->event_count - 1;
    }
    return true;
}

void sprof_perf_sources_clear(struct sprof_perf_sources *sources)
{
    for (size_t i = 0; i < sources->all.count; i++)
        free(sources->all.items[i].name);
    sprof_vec_free(&sources->all);
    sprof_map_clear(&sources->by_id);
}
