#include "import/feed.h"

#include <inttypes.h>
#include <time.h>

#include "collect/locator.h"
#include "import/format.h"
#include "import/machine.h"

static bool pass_on(struct sprof_feed *feed, const struct sprof_record *record,
                    struct sprof_error *error)
{
    return sprof_collector_take(feed->collector, record, SPROF_NO_ID, error);
}

static bool is_of_kernel(const struct sprof_record *record)
{
    return (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
}

static bool is_kernel_mapping(const struct sprof_record *record)
{
    return record->type == PERF_RECORD_MMAP && is_of_kernel(record) &&
           sprof_is_kernel_proper(&record->mapping);
}

static bool take_kernel(struct sprof_feed *feed, struct sprof_raw_mapping kernel,
                        struct sprof_error *error)
{
    if (kernel.build_id.size == 0)
        kernel.build_id = sprof_listed_build_id(feed->metadata, SPROF_PERF_KERNEL_NAME);
    sprof_past_host_identify(&feed->past, sprof_origin_of(feed->metadata->run, &kernel),
                             sprof_is_running_kernel(&kernel));
    feed->kernel_lacks_build_id = kernel.file_offset > 0 && kernel.build_id.size == 0;
    struct sprof_record record = {
        .type = PERF_RECORD_MMAP, .misc = PERF_RECORD_MISC_KERNEL, .mapping = kernel};
    return pass_on(feed, &record, error);
}

static bool is_monotonic(const struct sprof_perf_sources *sources)
{
    const struct perf_event_attr *attr = sources->all.count ? &sources->all.items[0].attr : NULL;
    return attr && attr->use_clockid && attr->clockid == CLOCK_MONOTONIC;
}

static bool has_data_mappings(const struct sprof_perf_sources *sources)
{
    for (size_t i = 0; i < sources->all.count; i++)
        if (sources->all.items[i].attr.mmap_data)
            return true;
    return false;
}

static bool start(struct sprof_feed *feed, struct sprof_error *error)
{
    struct sprof_run *run = feed->metadata->run;
    const struct sprof_raw_mapping unannounced_kernel = {.path = SPROF_PERF_KERNEL_NAME};
    const struct sprof_origin origin = sprof_origin_of(run, &unannounced_kernel);
    feed->past = sprof_past_host(run, feed->options->symfs, is_monotonic(&feed->metadata->sources));
    sprof_past_host_identify(&feed->past, origin, false);
    const struct sprof_collector_options options = {.host = &feed->past.host,
                                                    .foreign = origin.foreign,
                                                    .follows_data =
                                                        has_data_mappings(&feed->metadata->sources),
                                                    .max_callers = SPROF_ALL_CALLERS};
    feed->first_module = sprof_catalog_count(feed->catalog, SPROF_MODULES);
    feed->collector = sprof_collector_new(&options, feed->catalog, run, feed->sink);
    if (!feed->collector)
        return sprof_out_of_memory(error);
    const struct sprof_record idle_task = {.type = PERF_RECORD_COMM, .comm = "swapper"};
    return take_kernel(feed, unannounced_kernel, error) && pass_on(feed, &idle_task, error);
}

static bool take_mapping(struct sprof_feed *feed, struct sprof_record *record,
                         struct sprof_error *error)
{
    if (is_kernel_mapping(record)) {
        bool is_repeat = feed->knows_kernel;
        feed->knows_kernel = true;
        return is_repeat || take_kernel(feed, record->mapping, error);
    }
    if (record->mapping.build_id.size == 0)
        record->mapping.build_id = sprof_listed_build_id(feed->metadata, record->mapping.path);
    return pass_on(feed, record, error);
}

/* At its end perf adds each event's own count of losses, which covers those of the LOST records. */
static bool take_loss(struct sprof_feed *feed, const struct sprof_perf_source *source,
                      const struct sprof_record *record, struct sprof_error *error)
{
    if (record->type == PERF_RECORD_LOST) {
        feed->lost_in_rings += record->lost;
    } else if (record->misc & SPROF_PERF_MISC_LOST_BY_FILTER) {
        return true;
    } else if (record->time_ns == 0 && (source->layout.read_format & SPROF_FORMAT_LOST)) {
        feed->lost_at_close += record->lost;
        return true;
    } else if (record->time_ns != 0) {
        feed->lost_in_hardware += record->lost;
        sprof_tally_add(&feed->metadata->run->tallies[SPROF_RUN_DROPPED], record->lost);
        return true;
    }
    return pass_on(feed, record, error);
}

static void mark_time(const struct sprof_metadata *metadata, uint64_t time_ns)
{
    struct sprof_tally *tallies = metadata->run->tallies;
    if (!tallies[SPROF_RUN_START_NS].known) {
        sprof_tally_set(&tallies[SPROF_RUN_START_NS], time_ns);
        if (metadata->wall_offset_ns.known)
            sprof_tally_set(&tallies[SPROF_RUN_WALL_START_NS],
                            metadata->wall_offset_ns.value + time_ns);
    }
    sprof_tally_set(&tallies[SPROF_RUN_END_NS], time_ns);
}

static bool collect(struct sprof_feed *feed, const struct sprof_record *record, uint32_t event,
                    struct sprof_error *error)
{
    return sprof_collector_take(feed->collector, record, event, error) &&
           sprof_off_cpu_follow(&feed->off_cpu, record, event, error);
}

static bool take_weighed_sample(struct sprof_feed *feed, uint32_t source,
                                const struct sprof_record *record, struct sprof_error *error)
{
    struct sprof_metadata *metadata = feed->metadata;
    uint32_t event = source == SPROF_NO_ID ? source : metadata->sources.all.items[source].event;
    if (event != SPROF_NO_ID)
        return collect(feed, record, event, error);
    sprof_tally_add(&metadata->run->tallies[SPROF_RUN_DROPPED], 1);
    return true;
}

static void mark_follower(struct sprof_metadata *metadata, const struct sprof_perf_source *leader,
                          uint32_t member)
{
    uint32_t event = member == SPROF_NO_ID ? member : metadata->sources.all.items[member].event;
    if (event != SPROF_NO_ID && event != leader->event)
        metadata->run->events[event].flags |= SPROF_EVENT_FOLLOWS_LEADER;
}

struct group {
    struct sprof_feed *feed;
    const struct sprof_perf_source *leader;
};

static bool take_member(void *context, const struct sprof_record *sample, uint64_t id,
                        struct sprof_error *error)
{
    const struct group *group = context;
    struct sprof_metadata *metadata = group->feed->metadata;
    uint32_t member = sprof_perf_source_with_id(&metadata->sources, id);
    mark_follower(metadata, group->leader, member);
    return sample->sample.period == 0 || take_weighed_sample(group->feed, member, sample, error);
}

static bool take_sample(struct sprof_feed *feed, uint32_t index, struct sprof_record *record,
                        uint64_t time_ns, struct sprof_error *error)
{
    const struct sprof_perf_source *source = &feed->metadata->sources.all.items[index];
    if (sprof_perf_source_is_off_cpu(source)) {
        if (time_ns > 0 && time_ns < SPROF_PERF_TIME_OF_SUMS)
            mark_time(feed->metadata, time_ns);
        return sprof_off_cpu_take_wait(&feed->off_cpu, *record,
                                       feed->metadata->run->tallies[SPROF_RUN_END_NS].value, error);
    }
    feed->late += record->time_ns > 0 && record->time_ns < time_ns;
    feed->saw_foreign_stack |= feed->past.origin.foreign && record->sample.stack_size > 0;
    feed->saw_kernel_sample |= is_of_kernel(record);
    if (feed->options->skips_histories && !record->sample.branches_are_callers)
        record->sample.branch_count = 0;
    /* The times of some events alone would give a wrong duration. */
    record->time_ns = feed->metadata->sources.has_untimed ? 0 : time_ns;
    if (record->time_ns > 0)
        mark_time(feed->metadata, time_ns);
    if (sprof_is_group_sample(&source->layout, record))
        return sprof_group_split(&feed->groups, &source->layout, source->attr.inherit, *record,
                                 take_member, &(struct group){feed, source}, error);
    return take_weighed_sample(feed, index, record, error);
}

bool sprof_feed_take(void *context, const struct perf_event_header *header, uint32_t source,
                     uint64_t time_ns, struct sprof_error *error)
{
    struct sprof_feed *feed = context;
    struct sprof_perf_sources *sources = &feed->metadata->sources;
    if (!feed->collector && !start(feed, error))
        return false;
    /* In pipe mode an event's name may come after the first mappings, but never after a sample. */
    bool needs_event = header->type == PERF_RECORD_SAMPLE || header->type == PERF_RECORD_THROTTLE;
    if (needs_event && (!sprof_perf_sources_publish(sources, feed->metadata->run) ||
                        !sprof_off_cpu_plan(&feed->off_cpu, feed->metadata, feed->collector)))
        return sprof_out_of_memory(error);
    struct sprof_record record;
    if (!sprof_decode(&sources->all.items[source].layout, header, &record)) {
        feed->malformed++;
        sprof_tally_add(&feed->metadata->run->tallies[SPROF_RUN_DROPPED],
                        header->type == PERF_RECORD_SAMPLE);
        return true;
    }
    switch (record.type) {
    case PERF_RECORD_SAMPLE:
        return take_sample(feed, source, &record, time_ns, error);
    case PERF_RECORD_MMAP:
        return take_mapping(feed, &record, error);
    case PERF_RECORD_LOST:
    case PERF_RECORD_LOST_SAMPLES:
        return take_loss(feed, &sources->all.items[source], &record, error);
    case PERF_RECORD_SWITCH:
    case PERF_RECORD_SWITCH_CPU_WIDE:
        record.time_ns = time_ns;
        if (feed->off_cpu.collector)
            mark_time(feed->metadata, time_ns);
        return collect(feed, &record, SPROF_NO_ID, error);
    default:
        return collect(feed, &record, sources->all.items[source].event, error);
    }
}

/* perf inject gives a build id only when a sample first hits the file, long after its mapping. */
static bool attach_late_build_ids(const struct sprof_feed *feed)
{
    uint32_t count = sprof_catalog_count(feed->catalog, SPROF_MODULES);
    for (uint32_t id = feed->first_module; feed->collector && id < count; id++) {
        const struct sprof_module *module = sprof_catalog_module(feed->catalog, id);
        struct sprof_build_id listed = sprof_listed_build_id(feed->metadata, module->path);
        struct sprof_attachment attachment = {.module = id,
                                              .kind = SPROF_ATTACH_BUILD_ID,
                                              .bytes = listed.bytes,
                                              .size = listed.size};
        if (module->kind == SPROF_MODULE_FILE && module->build_id.size == 0 && listed.size > 0 &&
            sprof_catalog_add_attachment(feed->catalog, &attachment) == SPROF_NO_ID)
            return false;
    }
    return true;
}

static bool write_notes(const struct sprof_feed *feed)
{
    struct sprof_run *run = feed->metadata->run;
    const char *arch = sprof_run_property(run, SPROF_PROPERTY_ARCH);
    bool kernel_is_unproven = feed->saw_kernel_sample && feed->kernel_lacks_build_id &&
                              feed->past.origin.host == SPROF_HOST_THIS;
    return (!kernel_is_unproven ||
            sprof_run_note(run, "kernel code has no names, because perf saved no build id of the "
                                "kernel; add --buildid-mmap to perf record")) &&
           (feed->malformed == 0 ||
            sprof_run_note(run, "%" PRIu64 " damaged records were left out", feed->malformed)) &&
           (feed->lost_in_hardware == 0 ||
            sprof_run_note(run,
                           "the kernel discarded %" PRIu64 " samples from the CPU, as when precise "
                           "events coincide; record fewer at once",
                           feed->lost_in_hardware)) &&
           (feed->late == 0 ||
            sprof_run_note(run,
                           "%" PRIu64 " samples were too far out of order to be put in their "
                           "place; they count, at a later time",
                           feed->late)) &&
           (!feed->saw_foreign_stack ||
            sprof_run_note(run,
                           "stack copies from %.64s are not unwound on this architecture, so those "
                           "stacks are cut; read the file on a machine of its own kind",
                           arch ? arch : "a 32-bit machine"));
}

bool sprof_feed_finish(struct sprof_feed *feed, struct sprof_error *error)
{
    struct sprof_run *run = feed->metadata->run;
    sprof_tally_add(&run->tallies[SPROF_RUN_LOST],
                    feed->lost_at_close - SPROF_MIN(feed->lost_at_close, feed->lost_in_rings));
    if (!sprof_off_cpu_finish(&feed->off_cpu, run->tallies[SPROF_RUN_END_NS].value, error))
        return false;
    if (feed->collector && !sprof_collector_save_symbols(feed->collector, true, error))
        return false;
    return (sprof_perf_sources_publish(&feed->metadata->sources, run) &&
            attach_late_build_ids(feed) && write_notes(feed)) ||
           sprof_out_of_memory(error);
}

void sprof_feed_clear(struct sprof_feed *feed)
{
    sprof_collector_free(feed->collector);
    sprof_group_reader_clear(&feed->groups);
    sprof_off_cpu_clear(&feed->off_cpu);
}
