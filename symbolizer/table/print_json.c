/* Jansson's calls that take over a value accept NULL and fail, so one check covers both steps. */
#include <inttypes.h>
#include <math.h>

#include "analysis/counts.h"
#include "analysis/dates.h"
#include "support/text.h"
#include "table/json.h"

enum {
    SIGNIFICANT_DIGITS = 10
};

json_t *sprof_text_json(const char *bytes)
{
    char *text = sprof_text_utf8(bytes);
    json_t *json = text ? json_string(text) : NULL;
    free(text);
    return json;
}

static json_t *integer_json(uint64_t number)
{
    return number <= INT64_MAX ? json_integer((json_int_t)number) : json_real((double)number);
}

json_t *sprof_real_json(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *sprof_scalar_json(struct sprof_value value)
{
    switch (value.kind) {
    case SPROF_VALUE_TEXT:
        return sprof_text_json(value.text);
    case SPROF_VALUE_INTEGER:
        return integer_json(value.integer);
    case SPROF_VALUE_ADDRESS:
        return json_sprintf("0x%" PRIx64, value.integer);
    case SPROF_VALUE_PERCENT:
        return sprof_real_json(value.percent);
    case SPROF_VALUE_REAL:
        return sprof_real_json(value.real);
    case SPROF_VALUE_UNKNOWN:
    case SPROF_VALUE_LIST:
        break;
    }
    return json_null();
}

/* Finds or adds it. NULL when memory runs out, or when `object` is. */
static json_t *inner_object(json_t *object, const char *name)
{
    char *key = sprof_text_utf8(name);
    if (key && !json_object_get(object, key))
        json_object_set_new(object, key, json_object());
    json_t *inner = key ? json_object_get(object, key) : NULL;
    free(key);
    return inner;
}

static json_t *unless_failed(json_t *json, bool failed)
{
    if (failed)
        json_decref(json);
    return failed ? NULL : json;
}

static json_t *value_json(struct sprof_value value)
{
    if (value.kind != SPROF_VALUE_LIST)
        return sprof_scalar_json(value);
    json_t *items = json_array();
    const struct sprof_value *next = value.list->values;
    bool failed = false;
    for (size_t i = 0; i < value.list->item_count; i++) {
        json_t *item = value.list->fields ? json_object() : sprof_scalar_json(*next++);
        for (size_t field = 0; value.list->fields && field < value.list->field_count; field++)
            failed |= json_object_set_new(item, value.list->fields[field],
                                          sprof_scalar_json(*next++)) != 0;
        failed |= json_array_append_new(items, item) != 0;
    }
    return unless_failed(items, failed);
}

static json_t *row_json(struct sprof_table *table, const struct sprof_row *row)
{
    json_t *json = json_object();
    bool failed = false;
    for (size_t i = 0; i < table->columns.count; i++) {
        const struct sprof_column *column = &table->columns.items[i];
        if (!column->field[0])
            continue;
        json_t *object = json;
        size_t last = 0;
        for (; last + 1 < SPROF_MAX_FIELD_DEPTH && column->field[last + 1]; last++)
            object = inner_object(object, column->field[last]);
        json_t *value = value_json(column->get(table, row, column->argument));
        failed |= json_object_set_new(object, column->field[last], value) != 0;
    }
    return unless_failed(json, failed);
}

json_t *sprof_notes_json(const struct sprof_summary *summary)
{
    json_t *notes = json_array();
    bool failed = false;
    for (size_t i = 0; i < sprof_map_count(&summary->notes); i++)
        failed |=
            json_array_append_new(notes, sprof_text_json(sprof_summary_note(summary, i))) != 0;
    return unless_failed(notes, failed);
}

static json_t *word_json(const char *word)
{
    return word ? json_string(word) : json_null();
}

json_t *sprof_sampling_json(const struct sprof_sampling *sampling)
{
    static const char *const scopes[] = {NULL, "thread", "cpu", "mixed"};
    static const char *const copies[] = {NULL, "kernel", "bpf", "mixed"};
    struct sprof_sampling_words words = sprof_describe_sampling(sampling);
    return json_pack("{so so so so so}", "trigger",
                     word_json(sprof_trigger_name(sampling->trigger)), "scope",
                     word_json(scopes[sampling->scope]), "burst_share",
                     sprof_real_json(sprof_burst_share(sampling)), "stack_copy",
                     word_json(copies[sampling->stack_copy]), "description",
                     word_json(*words.text ? words.text : NULL));
}

static json_t *code_json(const struct sprof_ending *ending, enum sprof_ending_kind kind)
{
    return ending->kind == kind ? json_integer(ending->code) : json_null();
}

json_t *sprof_ending_json(const struct sprof_ending *ending)
{
    const char *name = sprof_ending_name(ending);
    if (!name)
        return json_null();
    return json_pack("{ss so so ss}", "kind", name, "status", code_json(ending, SPROF_ENDING_EXIT),
                     "signal", code_json(ending, SPROF_ENDING_SIGNAL), "description",
                     sprof_describe_ending(ending).text);
}

static json_t *date_json(struct sprof_tally time_ns)
{
    return time_ns.known ? json_string(sprof_iso_date(time_ns.value).text) : json_null();
}

static json_t *summary_json(const struct sprof_summary *summary)
{
    json_t *lost = summary->lost.known ? integer_json(summary->lost.value) : json_null();
    return json_pack(
        "{so so so so sb so so so so so so so so so so so so}", "start",
        date_json(summary->start_ns), "end", date_json(summary->end_ns), "duration_s",
        sprof_real_json(summary->duration_s), "cpu_time_s", sprof_real_json(summary->cpu_time_s),
        "cpu_time_is_estimate", summary->is_cpu_time_estimate, "cpu_time_covered",
        sprof_real_json(summary->cpu_time_covered), "lost", lost, "stacks_complete",
        sprof_real_json(summary->stacks_complete), "symbols_resolved",
        sprof_real_json(summary->symbols_resolved), "ipc", sprof_real_json(summary->ipc), "ghz",
        sprof_real_json(summary->ghz), "user_time_s", sprof_real_json(summary->user_time_s),
        "kernel_time_s", sprof_real_json(summary->kernel_time_s), "sampling",
        sprof_sampling_json(&summary->sampling), "ending", sprof_ending_json(&summary->ending),
        "idle_threads",
        summary->idle_threads.known ? integer_json(summary->idle_threads.value) : json_null(),
        "notes", sprof_notes_json(summary));
}

static json_t *event_json(const struct sprof_profile *profile,
                          const struct sprof_profile_event *event)
{
    struct sprof_event_sum sum = sprof_measure_event(profile, event->name);
    double on_counter = sum.enabled_ns > 0 ? fmin(1, sum.running_ns / sum.enabled_ns) : NAN;
    return json_pack("{so so so so so so}", "name", sprof_text_json(event->name), "samples",
                     integer_json(event->kept.samples), "count", integer_json(event->kept.count),
                     "meaning", *event->meaning ? sprof_text_json(event->meaning) : json_null(),
                     "on_counter", sprof_real_json(on_counter), "throttles",
                     integer_json(sum.throttles));
}

static json_t *events_json(const struct sprof_profile *profile)
{
    json_t *events = json_array();
    bool failed = false;
    for (size_t i = 0; i < profile->events.count; i++) {
        failed |=
            json_array_append_new(events, event_json(profile, &profile->events.items[i])) != 0;
    }
    return unless_failed(events, failed);
}

bool sprof_put_json(const char *before, json_t *json, FILE *out)
{
    fputs(before, out);
    /* Not json_dumps, which drops part of a key when memory runs out. The caller reports a failed
     * write. */
    bool ok = json_dumpf(json, out, JSON_REAL_PRECISION(SIGNIFICANT_DIGITS)) == 0 || ferror(out);
    json_decref(json);
    return ok;
}

struct row_list {
    FILE *out;
    bool has_rows;
};

static bool put_row(struct sprof_table *table, const struct sprof_row *row, void *context)
{
    struct row_list *list = context;
    const char *before = list->has_rows ? ",\n    " : "\n    ";
    list->has_rows = true;
    return sprof_put_json(before, row_json(table, row), list->out);
}

bool sprof_print_json_document(struct sprof_table *table, json_t *summary, json_t *events,
                               FILE *out)
{
    bool has_summary = sprof_put_json("{\n  \"summary\": ", summary, out);
    if (!sprof_put_json(",\n  \"events\": ", events, out) || !has_summary)
        return false;
    fputs(",\n  \"rows\": [", out);
    if (!sprof_table_visit_rows(table, put_row, &(struct row_list){.out = out}))
        return false;
    fputs("\n  ]\n}\n", out);
    return true;
}

bool sprof_print_json(struct sprof_table *table, const struct sprof_summary *summary, FILE *out)
{
    return sprof_print_json_document(table, summary_json(summary), events_json(table->profile),
                                     out);
}
