/* The page of one profile. It gets costs by stack, thread and time, and adds up the rest itself. */
#include <math.h>
#include <string.h>

#include "analysis/states.h"
#include "export/format.h"
#include "export/html/names.h"
#include "export/html/timeline.h"
#include "export/html/views.h"
#include "support/clock.h"
#include "table/print.h"
#include "view/view.h"

/* The callers of an outermost frame. */
enum {
    NO_CALLER = -1,
    LOST_CALLERS = -2
};

enum {
    EVEN_SAMPLES_SCALE = 1 << 16
};

struct writer {
    struct sprof_profile *profile;
    struct sprof_html_data data;
    struct sprof_html_names names;
    struct sprof_table blocks;
    struct sprof_timeline timeline;
    SPROF_VEC(int32_t) stack_indexes; /* by catalog id */
    struct sprof_map places;          /* by location: a stack that ends there */
    struct sprof_map tasks;           /* by catalog id: the index of its thread */
    struct sprof_map threads;         /* by pid and tid: the catalog id with its newest name */
};

static uint32_t thread_index(struct writer *writer, uint32_t id)
{
    const struct sprof_thread *thread = sprof_catalog_thread(writer->profile->catalog, id);
    const int32_t key[] = {thread->pid, thread->tid};
    uint32_t *newest = sprof_map_put(&writer->threads, key, sizeof(key), NULL);
    writer->data.failed |= !newest;
    if (!newest)
        return 0;
    *newest = SPROF_MAX(*newest, id);
    return sprof_map_index(newest);
}

static uint32_t task_index(struct writer *writer, uint32_t id)
{
    bool added;
    uint32_t *thread = sprof_map_put(&writer->tasks, &id, sizeof(id), &added);
    writer->data.failed |= !thread;
    if (!thread)
        return 0;
    if (added)
        *thread = thread_index(writer, id);
    return sprof_map_index(thread);
}

static uint32_t id_at(const struct sprof_map *set, size_t index)
{
    return *(const uint32_t *)sprof_map_key(sprof_map_at(set, index));
}

static void write_summary(struct writer *writer, const struct sprof_summary *summary)
{
    struct sprof_profile *profile = writer->profile;
    struct sprof_html_data *data = &writer->data;
    struct sprof_table no_rows = sprof_table_empty(profile);
    FILE *stream = sprof_html_member_stream(data, "report");
    data->failed |= !sprof_print_json(&no_rows, summary, stream);
    sprof_table_clear(&no_rows);
    sprof_html_set(data, "lacksCounters", json_boolean(summary->lacks_counters));
    sprof_html_set(data, "notes", sprof_with_warnings(json_array(), summary));
    json_t *commands = json_array();
    for (size_t i = 0; i < profile->recordings.count; i++) {
        const struct sprof_recording *recording = &profile->recordings.items[i];
        const char *command = sprof_run_property(&recording->run, SPROF_PROPERTY_COMMAND);
        commands = sprof_json_appended(commands,
                                       sprof_printable_json(command ? command : recording->path));
    }
    sprof_html_set(data, "commands", commands);
}

/* The page opens on the wall clock, if there is one and no other event was asked for. */
static void write_events(struct writer *writer)
{
    const struct sprof_profile *profile = writer->profile;
    uint32_t wall = sprof_wall_event(profile);
    uint32_t lead = wall == SPROF_NO_ID || profile->input->event ? profile->lead_event : wall;
    json_t *states = json_array();
    for (const char *const *name = sprof_state_names; *name; name++)
        states = sprof_json_appended(states, json_string(*name));
    sprof_html_set_all(&writer->data,
                       json_pack("{sI sI so}", "leadEvent", (json_int_t)lead, "wallEvent",
                                 wall == SPROF_NO_ID ? -1 : (json_int_t)wall, "states", states));
}

static bool has_cost(const struct sprof_profile *profile, const struct sprof_cost *costs)
{
    for (size_t i = 0; i < profile->events.count; i++)
        if (costs[i].samples > 0 || costs[i].count > 0)
            return true;
    return false;
}

static uint32_t place_index(struct writer *writer, uint32_t stack)
{
    uint32_t location = sprof_catalog_stack(writer->profile->catalog, stack)->location;
    uint32_t *example = sprof_map_put(&writer->places, &location, sizeof(location), NULL);
    writer->data.failed |= !example;
    if (!example)
        return 0;
    *example = stack;
    return sprof_map_index(example);
}

static void write_stacks(struct writer *writer)
{
    const struct sprof_profile *profile = writer->profile;
    int32_t *indexes = writer->stack_indexes.items;
    int32_t count = 0;
    for (uint32_t end = 0; end < SPROF_FIRST_STACK; end++)
        indexes[end] = sprof_stack_is_cut((enum sprof_stack_end)end) ? LOST_CALLERS : NO_CALLER;
    for (uint32_t id = SPROF_FIRST_STACK; id < writer->stack_indexes.count; id++) {
        if (!has_cost(profile, sprof_profile_total(profile, id)))
            continue;
        const struct sprof_stack *stack = sprof_catalog_stack(profile->catalog, id);
        sprof_html_bulk(&writer->data, (uint64_t)(count - indexes[stack->caller]));
        sprof_html_bulk(&writer->data, place_index(writer, id));
        indexes[id] = count++;
    }
    const struct sprof_frame *lost = sprof_profile_place(profile, SPROF_STACK_CUT_COPY).frames;
    sprof_html_set(&writer->data, "lostCallers", json_string(lost->function->name));
    sprof_html_set(&writer->data, "stackCount", json_integer(count));
}

static void write_places(struct writer *writer)
{
    const struct sprof_profile *profile = writer->profile;
    struct sprof_html_data *data = &writer->data;
    sprof_html_set(data, "placeCount", json_integer((json_int_t)sprof_map_count(&writer->places)));
    for (size_t i = 0; i < sprof_map_count(&writer->places); i++) {
        const uint32_t *stack = sprof_map_at(&writer->places, i);
        const struct sprof_row *block = writer->blocks.location_rows[id_at(&writer->places, i)];
        struct sprof_place place = sprof_profile_place(profile, *stack);
        sprof_html_bulk(data, block ? sprof_map_index(block) + 1 : 0);
        sprof_html_bulk(data, place.frame_count);
        for (uint32_t frame = place.frame_count; frame-- > 0;) {
            struct sprof_subject line = sprof_line_subject(profile, &place.frames[frame]);
            sprof_html_bulk(data, sprof_html_line(&writer->names, &line));
        }
    }
}

static bool is_block_field(const char *field)
{
    static const char *const fields[] = {
        "address",           "last_line", "instructions", "executions", "cycles_per_execution",
        "cycles_span_blocks"};
    for (size_t i = 0; field && i < SPROF_COUNT_OF(fields); i++)
        if (strcmp(field, fields[i]) == 0)
            return true;
    return false;
}

static json_t *block_json(struct writer *writer, const struct sprof_row *row)
{
    struct sprof_table *table = &writer->blocks;
    json_int_t line = sprof_html_line(&writer->names, sprof_row_subject(row));
    json_t *block = json_pack("{sI}", "line", line);
    for (size_t at = 0; at < table->columns.count; at++) {
        const struct sprof_column *column = &table->columns.items[at];
        if (!is_block_field(column->field[0]))
            continue;
        struct sprof_value value = column->get(table, row, column->argument);
        if (value.kind != SPROF_VALUE_UNKNOWN)
            table->failed |=
                json_object_set_new(block, column->field[0], sprof_shown_json(value)) != 0;
    }
    return block;
}

static void write_blocks(struct writer *writer)
{
    struct sprof_table *table = &writer->blocks;
    struct sprof_html_data *data = &writer->data;
    sprof_html_list(data, "blocks");
    for (size_t i = 0; i < sprof_map_count(&table->all_rows); i++)
        sprof_html_item(data, block_json(writer, sprof_map_at(&table->all_rows, i)));
    sprof_html_set(data, "blockNotes",
                   sprof_printables_json(table->notes.items, table->notes.count));
    data->failed |= table->failed;
}

/* null unless every recording says when it was made. */
static json_t *origin_json(const struct writer *writer)
{
    const struct sprof_profile *profile = writer->profile;
    for (size_t i = 0; i < profile->recordings.count; i++) {
        const struct sprof_recording *recording = &profile->recordings.items[i];
        if (!sprof_has_dates(&recording->run) || !recording->start_ns.known)
            return json_null();
    }
    return json_integer((json_int_t)(writer->timeline.origin_ns / SPROF_NS_PER_MS));
}

static void write_times(struct writer *writer)
{
    const struct sprof_timeline *timeline = &writer->timeline;
    sprof_html_set_all(
        &writer->data,
        json_pack("{so sI sI sI}", "originMs", origin_json(writer), "firstBucket",
                  (json_int_t)(timeline->first_ns / timeline->bucket_ns), "bucketMs",
                  (json_int_t)(timeline->bucket_ns / SPROF_NS_PER_MS), "bucketCount",
                  (json_int_t)sprof_timeline_bucket(timeline, timeline->last_ns) + 1));
}

/* The variance goes as the number of even samples that would have it, which is mostly theirs. */
static void write_cost(struct sprof_html_data *data, struct sprof_cost cost)
{
    double even = cost.variance > 0 ? pow((double)cost.count, 2) / cost.variance : 0;
    uint64_t scaled = (uint64_t)round(even * EVEN_SAMPLES_SCALE);
    bool is_uneven = scaled != cost.samples * EVEN_SAMPLES_SCALE;
    sprof_html_bulk(data, 2 * cost.samples + is_uneven);
    sprof_html_bulk(data, cost.count);
    if (is_uneven)
        sprof_html_bulk(data, scaled);
}

static void write_cells(struct writer *writer)
{
    const struct sprof_timeline *timeline = &writer->timeline;
    struct sprof_html_data *data = &writer->data;
    uint32_t wall = sprof_wall_event(writer->profile);
    sprof_html_list(data, "cellCounts");
    for (uint32_t event = 0, at = 0; event < writer->profile->events.count; event++) {
        json_int_t count = 0;
        int32_t previous = 0;
        for (; at < timeline->cells.count && timeline->cells.items[at].event == event; at++) {
            const struct sprof_timed_cell *cell = &timeline->cells.items[at];
            if (cell->cost.samples == 0 && cell->cost.count == 0)
                continue;
            int32_t stack = writer->stack_indexes.items[cell->stack];
            sprof_html_bulk(data, (uint64_t)(stack - previous));
            sprof_html_bulk(data, task_index(writer, cell->thread));
            sprof_html_bulk(data, sprof_timeline_bucket(timeline, cell->time_ns));
            if (event == wall)
                sprof_html_bulk(data, cell->state - SPROF_STATE_RUNNING);
            write_cost(data, cell->cost);
            previous = stack;
            count++;
        }
        sprof_html_item(data, json_integer(count));
    }
}

/* So that the page marks the same shares as rough that a report does. */
static void write_bursts(struct writer *writer)
{
    const struct sprof_profile *profile = writer->profile;
    struct sprof_html_data *data = &writer->data;
    sprof_html_set(data, "firmSamples", json_integer(SPROF_FIRM_SAMPLES));
    sprof_html_set(data, "burstHalvings", json_integer(profile->bursts.halvings));
    sprof_html_list(data, "bursts");
    for (uint32_t event = 0; event < profile->events.count; event++) {
        json_int_t count = 0;
        uint32_t previous = 0;
        for (size_t i = 0; i < profile->bursts.samples.count; i++) {
            const struct sprof_burst_sample *sample = &profile->bursts.samples.items[i];
            if (sample->cell.event != event)
                continue;
            sprof_html_bulk(data, (uint64_t)writer->stack_indexes.items[sample->cell.stack]);
            sprof_html_bulk(data, sample->burst - previous);
            sprof_html_bulk(data, (uint64_t)fmin(roundf(sample->weight), 0x1p63));
            previous = sample->burst;
            count++;
        }
        sprof_html_item(data, json_pack("{sI sf}", "size", count, "largest",
                                        profile->events.items[event].largest_burst));
    }
}

static void write_threads(struct writer *writer)
{
    const struct sprof_catalog *catalog = writer->profile->catalog;
    struct sprof_html_data *data = &writer->data;
    sprof_html_list(data, "threads");
    for (size_t i = 0; i < sprof_map_count(&writer->threads); i++) {
        const uint32_t *id = sprof_map_at(&writer->threads, i);
        const struct sprof_thread *thread = sprof_catalog_thread(catalog, *id);
        sprof_html_item(data, json_pack("{si si so}", "pid", thread->pid, "tid", thread->tid,
                                        "name", sprof_printable_json(thread->name)));
    }
    sprof_html_list(data, "tasks");
    for (size_t i = 0; i < sprof_map_count(&writer->tasks); i++) {
        const uint32_t *thread = sprof_map_at(&writer->tasks, i);
        const struct sprof_thread *task = sprof_catalog_thread(catalog, id_at(&writer->tasks, i));
        sprof_html_item(data, json_pack("{sI so so}", "thread", (json_int_t)*thread, "name",
                                        sprof_printable_json(task->name), "process",
                                        sprof_printable_json(task->process_name)));
    }
}

static bool write_page(struct writer *writer, const struct sprof_summary *summary, FILE *out,
                       struct sprof_error *error)
{
    if (!sprof_html_start(&writer->data, error))
        return false;
    write_summary(writer, summary);
    write_events(writer);
    write_stacks(writer);
    write_places(writer);
    write_blocks(writer);
    write_times(writer);
    write_cells(writer);
    write_bursts(writer);
    write_threads(writer);
    /* The views take memory of their own. */
    sprof_vec_free(&writer->timeline.cells);
    sprof_table_clear(&writer->blocks);
    sprof_html_write_views(&writer->data, &writer->names);
    sprof_html_write_names(&writer->data, &writer->names);
    return sprof_html_finish(&writer->data, out, error);
}

static bool write_html(const struct sprof_export_job *job, struct sprof_error *error)
{
    struct sprof_profile *profile = job->profile;
    struct writer writer = {.profile = profile,
                            .names = sprof_html_names_empty(profile),
                            .blocks = sprof_table_empty(profile),
                            .places = SPROF_MAP_OF(uint32_t),
                            .tasks = SPROF_MAP_OF(uint32_t),
                            .threads = SPROF_MAP_OF(uint32_t)};
    struct sprof_view_request blocks = {.view = &sprof_view_block};
    uint32_t stack_count = sprof_catalog_count(profile->catalog, SPROF_STACKS);
    bool ok =
        sprof_timeline_build(&writer.timeline, profile, error) &&
        sprof_view_fill(&writer.blocks, &blocks, error) &&
        (sprof_vec_resize(&writer.stack_indexes, stack_count) || sprof_out_of_memory(error)) &&
        write_page(&writer, job->summary, job->out, error);
    sprof_html_names_clear(&writer.names);
    sprof_table_clear(&writer.blocks);
    sprof_vec_free(&writer.timeline.cells);
    sprof_vec_free(&writer.stack_indexes);
    sprof_map_clear(&writer.places);
    sprof_map_clear(&writer.tasks);
    sprof_map_clear(&writer.threads);
    return ok;
}

const struct sprof_export_format sprof_export_html = {
    .name = "html", .extensions = ".html .htm", .needs.histories = true, .write = write_html};
