#include "import/import.h"

#include <inttypes.h>

#include "import/container.h"
#include "import/feed.h"
#include "import/order.h"
#include "import/stream.h"
#include "support/units.h"

/* The sums that perf record --off-cpu writes at its end have times from this on, to sort last. */
#define AFTER_ALL_NS (UINT64_MAX << 32)

struct import {
    const char *name;
    struct sprof_container container;
    struct sprof_metadata metadata;
    struct sprof_time_order order;
    struct sprof_feed feed;
    enum sprof_stream_end end;
    uint64_t previous_ns;
    uint64_t trace_bytes;
    uint64_t orphans; /* samples of no known event */
    bool saw_deferred_chain;
};

static bool name_the_file(const struct import *import, struct sprof_error *error)
{
    return sprof_fail(error, "cannot read %s: %s", import->name, error->message);
}

static bool queue_record(struct import *import, const struct perf_event_header *header,
                         struct sprof_error *error)
{
    const struct sprof_perf_sources *sources = &import->metadata.sources;
    uint32_t source = sprof_perf_source_of_record(sources, header);
    if (source == SPROF_NO_ID) {
        import->orphans += header->type == PERF_RECORD_SAMPLE;
        return true;
    }
    const struct sprof_layout *layout = &sources->all.items[source].layout;
    uint64_t time_ns = sprof_peek_time(layout, header);
    /* A record that cannot carry a time stays beside its neighbour. One that perf made up has a
     * time of 0 or -1, and goes first. */
    if (!(layout->sample_type & PERF_SAMPLE_TIME) ||
        (header->type != PERF_RECORD_SAMPLE && !layout->sample_id_all))
        time_ns = import->previous_ns;
    else if (time_ns == UINT64_MAX)
        time_ns = 0;
    else if (time_ns >= AFTER_ALL_NS)
        time_ns = import->order.newest_ns;
    import->previous_ns = time_ns;
    return sprof_time_order_push(&import->order, header, source, time_ns, error);
}

static bool take_record(struct import *import, const struct perf_event_header *header,
                        struct sprof_error *error)
{
    import->saw_deferred_chain |= header->type == SPROF_PERF_DEFERRED_CALLCHAIN;
    if (header->type < SPROF_PERF_FIRST_TOOL_RECORD)
        return queue_record(import, header, error);
    if (header->type == SPROF_PERF_FINISHED_ROUND)
        return sprof_time_order_end_round(&import->order, error);
    if (header->type == SPROF_PERF_AUXTRACE) {
        struct sprof_cursor body = sprof_record_body(header);
        import->trace_bytes += sprof_cursor_u64(&body);
    }
    return sprof_metadata_take_record(&import->metadata, header, error) ||
           name_the_file(import, error);
}

static bool read_records(struct import *import, struct sprof_perf_section section,
                         struct sprof_error *error)
{
    const struct sprof_container *container = &import->container;
    if (!container->is_pipe_mode && !sprof_container_seek(container, section.offset)) {
        import->end = SPROF_STREAM_CUT;
        return true;
    }
    struct sprof_stream *stream = sprof_stream_new(container->file, section.size);
    bool taken = stream || sprof_out_of_memory(error);
    enum sprof_stream_end end = SPROF_STREAM_COMPLETE;
    for (const struct perf_event_header *header;
         taken && (header = sprof_stream_next(stream, &end));)
        taken = take_record(import, header, error);
    if (end == SPROF_STREAM_UNREADABLE)
        taken = sprof_fail(error, "cannot read %s: %m", import->name);
    if (end == SPROF_STREAM_EXPANDS_TOO_FAR)
        taken = sprof_fail(error,
                           "%s is damaged: it holds more than %d records for each compressed byte",
                           import->name, SPROF_MAX_UNPACKED_RECORDS);
    import->end = SPROF_MAX(import->end, end);
    sprof_stream_free(stream);
    return taken;
}

static const char *flaw_of(const struct import *import)
{
    if (import->container.is_unfinished)
        return "is unfinished, as when perf is killed or still runs: its last samples and its "
               "build ids are missing";
    if (import->end == SPROF_STREAM_DAMAGED)
        return "is damaged: only the records before the damage were read";
    if (import->end == SPROF_STREAM_CUT)
        return "is cut short: only the records before the cut were read";
    if (import->container.lacks_features)
        return "is cut short or damaged after its samples: event names or build ids may be missing";
    return NULL;
}

static bool write_notes(const struct import *import)
{
    struct sprof_run *run = import->metadata.run;
    const char *flaw = flaw_of(import);
    run->is_partial = flaw != NULL;
    sprof_tally_add(&run->tallies[SPROF_RUN_DROPPED], import->orphans);
    return (!flaw || sprof_run_note(run, "%s %s", import->name, flaw)) &&
           (import->orphans == 0 ||
            sprof_run_note(run,
                           "%" PRIu64
                           " samples are of no event that the file describes, and were left out",
                           import->orphans)) &&
           (import->trace_bytes == 0 ||
            sprof_run_note(run,
                           "%s of hardware trace (AUXTRACE) was skipped; perf inject --itrace "
                           "turns it into samples",
                           sprof_format_size(import->trace_bytes).text)) &&
           (!import->saw_deferred_chain ||
            sprof_run_note(run, "deferred user call chains were skipped, so those stacks are cut; "
                                "record with --call-graph fp, without defer"));
}

static bool read_all(struct import *import, struct sprof_error *error)
{
    const struct sprof_container *container = &import->container;
    if (!sprof_container_open(&import->container, &import->metadata, error))
        return name_the_file(import, error);
    if (container->is_folder_part)
        return sprof_fail(error, SPROF_PERF_FOLDER_REFUSAL, import->name);
    if ((container->first_records.size > 0 &&
         !read_records(import, container->first_records, error)) ||
        !read_records(import, container->data, error))
        return false;
    if (import->metadata.sources.all.count == 0)
        return sprof_fail(error, "cannot read %s: it ends before it describes any event",
                          import->name);
    return sprof_time_order_finish(&import->order, error) &&
           sprof_feed_finish(&import->feed, error) &&
           (write_notes(import) || sprof_out_of_memory(error));
}

bool sprof_import(FILE *file, const char *name, const struct sprof_read_options *options,
                  struct sprof_catalog *catalog, struct sprof_run *run, struct sprof_sink sink,
                  struct sprof_error *error)
{
    struct import import = {
        .name = name,
        .container = {.file = file},
        .metadata = {.run = run},
        .order = {.context = &import.feed, .deliver = sprof_feed_take},
        .feed = {
            .metadata = &import.metadata, .catalog = catalog, .sink = sink, .options = options}};
    bool done = read_all(&import, error);
    sprof_feed_clear(&import.feed);
    sprof_time_order_clear(&import.order);
    sprof_metadata_clear(&import.metadata);
    sprof_container_close(&import.container);
    return done;
}
