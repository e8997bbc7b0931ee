#include "analysis/synthetic.h"

enum {
    FUNCTION_SIZE = 0x100
};

struct synthetic *synthetic_start(const char *path)
{
    struct synthetic *recording = keep(calloc(1, sizeof(*recording)));
    recording->catalog = sprof_catalog_new();
    recording->next.time_ns = SYNTHETIC_START_NS;
    recording->next.weight = SPROF_NS_PER_MS;
    recording->thread = (struct sprof_thread){10, 10, "app", "app"};
    sprof_tally_set(&recording->run.tallies[SPROF_RUN_START_NS], SYNTHETIC_START_NS);
    sprof_tally_set(&recording->run.tallies[SPROF_RUN_WALL_START_NS], SYNTHETIC_WALL_START_NS);
    /* Otherwise two with the same samples would be copies of each other. */
    ck_assert(sprof_run_set_property(&recording->run, SPROF_PROPERTY_RECORDER, path));
    synthetic_event(recording, "cpu-clock", SPROF_EVENT_IS_CLOCK);
    struct sprof_error error;
    recording->writer = sprof_writer_create(path, recording->catalog, &recording->run, &error);
    ck_assert_msg(recording->writer, "%s", error.message);
    return recording;
}

struct sprof_event *synthetic_event(struct synthetic *recording, const char *name, uint32_t flags)
{
    struct sprof_event event = {.name = name, .frequency = 1000, .flags = flags};
    recording->next.event = recording->run.event_count;
    ck_assert(sprof_run_add_event(&recording->run, &event));
    return &recording->run.events[recording->next.event];
}

/* Each function has a range of its own in a module that only saved symbols name. */
static struct sprof_location locate(struct synthetic *recording, char *frame)
{
    const void *entry = sprof_map_put(&recording->symbols, frame, strlen(frame), NULL);
    uint64_t start = (uint64_t)(sprof_map_index(entry) + 1) * FUNCTION_SIZE;
    const char *path = strchr(frame, '!') ? strsep(&frame, "!") : "/bin/app";
    struct sprof_module module = {
        .kind = SPROF_MODULE_JIT, .path = path, .generation = recording->generation};
    struct sprof_attachment symbol = {.module =
                                          sprof_catalog_add_module(recording->catalog, &module),
                                      .kind = SPROF_ATTACH_SYMBOL,
                                      .start = start,
                                      .length = FUNCTION_SIZE,
                                      .bytes = frame,
                                      .size = strlen(frame)};
    if (strcmp(frame, "?") != 0)
        sprof_catalog_add_attachment(recording->catalog, &symbol);
    return (struct sprof_location){.offset = start + 0x10, .module = symbol.module};
}

static uint32_t push(struct synthetic *recording, uint32_t caller, struct sprof_location location)
{
    struct sprof_stack stack = {caller, sprof_catalog_add_location(recording->catalog, location)};
    return sprof_catalog_add_stack(recording->catalog, stack);
}

static void add_samples(struct synthetic *recording, uint32_t stack, unsigned count)
{
    struct sprof_sink sink = sprof_writer_sink(recording->writer);
    recording->next.stack = stack;
    recording->next.thread = sprof_catalog_add_thread(recording->catalog, &recording->thread);
    struct sprof_error error;
    for (; count > 0; count--, recording->next.time_ns += SPROF_NS_PER_MS)
        if (!sink.take(sink.context, &recording->next, &error))
            ck_abort_msg("%s", error.message);
}

void synthetic_state(struct synthetic *recording, enum sprof_thread_state state, bool is_dormant)
{
    if (!(recording->run.events[recording->next.event].flags & SPROF_EVENT_IS_WALL_CLOCK))
        synthetic_event(recording, "wall-clock", SPROF_EVENT_IS_WALL_CLOCK);
    const struct sprof_attributes attributes = {
        .values = {[SPROF_ATTRIBUTE_STATE] = state, [SPROF_ATTRIBUTE_DORMANT] = is_dormant}};
    recording->next.attributes = sprof_catalog_add_attributes(recording->catalog, &attributes);
}

void synthetic_add(struct synthetic *recording, const char *stack, unsigned count)
{
    char *frames = strdup(stack);
    uint32_t id = recording->end;
    for (char *rest = frames; rest;) {
        struct sprof_location location = locate(recording, strsep(&rest, "|"));
        location.is_return = rest != NULL;
        id = push(recording, id, location);
    }
    free(frames);
    add_samples(recording, id, count);
}

void synthetic_add_location(struct synthetic *recording, struct sprof_location location,
                            unsigned count)
{
    add_samples(recording, push(recording, recording->end, location), count);
}

void synthetic_finish(struct synthetic *recording)
{
    sprof_tally_set(&recording->run.tallies[SPROF_RUN_END_NS], recording->next.time_ns);
    struct sprof_error error;
    ck_assert_msg(sprof_writer_finish(recording->writer, &error), "%s", error.message);
    sprof_writer_close(recording->writer);
    sprof_run_clear(&recording->run);
    sprof_map_clear(&recording->symbols);
    sprof_catalog_free(recording->catalog);
}

/* Runs a report, or else an export. Returns its output or its message. */
static const char *run(struct sprof_input input, const struct sprof_report_options *report,
                       const char *export_format, bool succeeds)
{
    static const char *const default_path = "sprof.data";
    if (input.paths.count == 0)
        input.paths = (struct sprof_strings){&default_path, 1};
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    struct sprof_error error = {"no error"};
    struct sprof_export_options export = {.format = export_format};
    bool ok = report ? sprof_report(&input, report, out, &error)
                     : sprof_export(&input, &export, out, &error);
    fclose(out);
    keep(text);
    ck_assert_msg(ok == succeeds, "%s", error.message);
    return ok ? text : keep(strdup(error.message));
}

const char *report_text(struct sprof_input input, struct sprof_report_options options)
{
    return run(input, &options, NULL, true);
}

json_t *report_json(struct sprof_input input, struct sprof_report_options options)
{
    options.format = "json";
    json_error_t error;
    json_t *json = json_loads(report_text(input, options), JSON_REJECT_DUPLICATES, &error);
    ck_assert_msg(json, "%s", error.text);
    return keep(json);
}

const char *report_error(struct sprof_input input, struct sprof_report_options options)
{
    return run(input, &options, NULL, false);
}

const char *export_text(struct sprof_input input, const char *format)
{
    return run(input, NULL, format, true);
}

const char *rows_in_brief(const json_t *report, const char *field)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    const json_t *rows = json_object_get(report, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const json_t *value = json_object_get(row, field);
        ck_assert_msg(value, "no field %s", field);
        fprintf(out, "%s%s %.0f/%.0f", i ? ", " : "",
                json_is_string(value) ? json_string_value(value)
                                      : (char *)keep(json_dumps(value, JSON_ENCODE_ANY)),
                number_at(row, "self/cpu-clock/samples"),
                number_at(row, "total/cpu-clock/samples"));
    }
    fclose(out);
    return keep(text);
}

const char *notes_in(const json_t *report)
{
    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    const json_t *notes = json_object_get(json_object_get(report, "summary"), "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        fprintf(out, "%s\n", json_string_value(json_array_get(notes, i)));
    fclose(out);
    return keep(text);
}
