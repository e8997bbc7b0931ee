/* Valgrind's callgrind format, for KCachegrind and callgrind_annotate. */
#include "export/callgrind.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "export/format.h"
#include "support/text.h"

enum {
    MAX_LABEL_SIZE = 48
};

static const char calls_note[] = "call counts are samples that had the call on their stack";

struct writer {
    struct sprof_callgrind graph;
    const struct sprof_profile *profile;
    FILE *out;
    struct sprof_callgrind_position at; /* the function and file in force */
};

/* Ends the line. The format has no escapes, and a name runs to the end of its line. */
static void put_text(struct writer *writer, const char *bytes)
{
    char *text = sprof_text_printable(bytes);
    writer->graph.failed |= !text;
    fprintf(writer->out, "%s\n", text ? text : "");
    free(text);
}

/* The columns are each event's weight, and then each one's samples. Readers start by showing the
 * first, so the lead event goes there. */
static size_t event_in_column(const struct sprof_profile *profile, size_t column)
{
    if (column >= profile->events.count)
        column -= profile->events.count;
    if (column == 0)
        return profile->lead_event;
    return column <= profile->lead_event ? column - 1 : column;
}

/* Adds a label of letters and digits that is not yet in the set, such as "CacheMisses". */
static const char *add_label(struct sprof_map *labels, const char *name, const char *suffix)
{
    char stem[MAX_LABEL_SIZE + 1] = "";
    size_t size = 0;
    for (const char *at = name; *at && size < MAX_LABEL_SIZE; at++) {
        unsigned char letter = (unsigned char)*at;
        bool starts_word = at == name || !isalnum((unsigned char)at[-1]);
        if (isascii(letter) && (size ? isalnum(letter) : isalpha(letter)))
            stem[size++] = (char)(starts_word ? toupper(letter) : letter);
    }
    for (unsigned repeat = 0;; repeat++) {
        char label[2 * MAX_LABEL_SIZE];
        snprintf(label, sizeof(label), "%s%s%.0u", size ? stem : "Event", suffix,
                 repeat ? repeat + 1 : 0);
        bool added;
        const void *entry = sprof_map_put(labels, label, strlen(label), &added);
        if (!entry || added)
            return entry ? sprof_map_key(entry) : NULL;
    }
}

static void put_events(struct writer *writer)
{
    const struct sprof_profile *profile = writer->profile;
    size_t count = profile->events.count;
    struct sprof_map labels = {0};
    for (size_t i = 0; i < 2 * count; i++) {
        const char *name = profile->events.items[event_in_column(profile, i)].name;
        const char *label = add_label(&labels, name, i < count ? "" : "Samples");
        writer->graph.failed |= !label;
        fprintf(writer->out, "event: %s : %s", label ? label : "", i < count ? "" : "samples of ");
        put_text(writer, name);
    }
    fputs("events:", writer->out);
    for (size_t i = 0; i < sprof_map_count(&labels); i++)
        fprintf(writer->out, " %s", (const char *)sprof_map_key(sprof_map_at(&labels, i)));
    fputc('\n', writer->out);
    sprof_map_clear(&labels);
}

/* Ends the line. */
static void put_costs(const struct writer *writer, const struct sprof_cost *costs)
{
    size_t count = writer->profile->events.count;
    for (size_t i = 0; i < 2 * count; i++) {
        const struct sprof_cost *cost = &costs[event_in_column(writer->profile, i)];
        fprintf(writer->out, " %" PRIu64, i < count ? cost->count : cost->samples);
    }
    fputc('\n', writer->out);
}

static void put_header(struct writer *writer)
{
    const struct sprof_profile *profile = writer->profile;
    fputs("# callgrind format\nversion: 1\ncreator: sprof\n", writer->out);
    const char *command =
        sprof_run_property(&profile->recordings.items[0].run, SPROF_PROPERTY_COMMAND);
    if (command && *command) {
        fputs("cmd: ", writer->out);
        put_text(writer, command);
    }
    fprintf(writer->out, "desc: Note: %s\npositions: instr line\n", calls_note);
    put_events(writer);
    struct sprof_cost totals[SPROF_MAX_EVENTS] = {0};
    for (size_t i = 0; i < profile->events.count; i++)
        totals[i] = profile->events.items[i].kept;
    fputs("summary:", writer->out);
    put_costs(writer, totals);
}

static void put_paths(struct writer *writer, const char *field, const struct sprof_map *paths)
{
    for (size_t i = 0; i < sprof_map_count(paths); i++) {
        fprintf(writer->out, "%s=(%zu) ", field, i + 1);
        put_text(writer, sprof_map_key(sprof_map_at(paths, i)));
    }
}

static const struct sprof_callgrind_function *function_with(const struct writer *writer,
                                                            uint32_t id)
{
    return sprof_map_at(&writer->graph.functions, id - 1);
}

/* Leaves the line open. */
static void start_function(struct writer *writer, uint32_t id)
{
    const struct sprof_callgrind_function *function = function_with(writer, id);
    fprintf(writer->out, "\nob=(%" PRIu32 ")\nfl=(%" PRIu32 ")\nfn=(%" PRIu32 ")", function->object,
            function->file, id);
    writer->at = (struct sprof_callgrind_position){.function = id, .file = function->file};
}

/* KCachegrind ties a function to the object and file that are in force where it is first named, so
 * all the names come before any use. */
static void put_names(struct writer *writer)
{
    fputc('\n', writer->out);
    put_paths(writer, "ob", &writer->graph.objects);
    put_paths(writer, "fl", &writer->graph.files);
    for (uint32_t id = 1; id <= sprof_map_count(&writer->graph.functions); id++) {
        start_function(writer, id);
        fputc(' ', writer->out);
        put_text(writer, function_with(writer, id)->name);
    }
}

static void put_position(const struct writer *writer, struct sprof_callgrind_position position)
{
    fprintf(writer->out, "0x%" PRIx64 " %" PRIu64, position.address, position.line);
}

static void put_transfer(const struct writer *writer, const struct sprof_callgrind_row *row)
{
    static const char *const keywords[] = {[SPROF_CALLGRIND_CALL] = "calls",
                                           [SPROF_CALLGRIND_JUMP] = "jump",
                                           [SPROF_CALLGRIND_CONDITIONAL] = "jcnd"};
    const struct sprof_callgrind_key *key = sprof_map_key(row);
    FILE *out = writer->out;
    bool is_call = key->kind == SPROF_CALLGRIND_CALL;
    if (is_call)
        fprintf(out, "cob=(%" PRIu32 ")\n", function_with(writer, key->to.function)->object);
    /* callgrind_annotate shortens the paths in its own folder, but not a callee's. So all calls to
     * a function give its file, or none does: otherwise its total is split between two names. */
    if (is_call ? function_with(writer, key->to.function)->is_called_from_another_file
                : key->to.file != key->from.file)
        fprintf(out, "%s=(%" PRIu32 ")\n", is_call ? "cfi" : "jfi", key->to.file);
    fprintf(out, "%s=(%" PRIu32 ")\n%s=", is_call ? "cfn" : "jfn", key->to.function,
            keywords[key->kind]);
    fprintf(out, "%" PRIu64, row->count);
    /* As Callgrind writes it, which is not as its manual says. */
    if (key->kind == SPROF_CALLGRIND_CONDITIONAL)
        fprintf(out, "/%" PRIu64, row->executed);
    fputc(' ', out);
    put_position(writer, key->to);
    fputc('\n', out);
}

static void put_row(struct writer *writer, const struct sprof_callgrind_row *row)
{
    const struct sprof_callgrind_key *key = sprof_map_key(row);
    if (key->from.function != writer->at.function) {
        start_function(writer, key->from.function);
        fputc('\n', writer->out);
    }
    if (key->from.file != writer->at.file)
        fprintf(writer->out, "fi=(%" PRIu32 ")\n", key->from.file);
    writer->at = key->from;
    if (key->kind != SPROF_CALLGRIND_SELF)
        put_transfer(writer, row);
    put_position(writer, key->from);
    if (key->kind <= SPROF_CALLGRIND_CALL)
        put_costs(writer, row->costs);
    else
        fputc('\n', writer->out);
}

static int by_position(const void *left, const void *right)
{
    const void *rows[] = {*(const void *const *)left, *(const void *const *)right};
    const struct sprof_callgrind_key *a = sprof_map_key(rows[0]);
    const struct sprof_callgrind_key *b = sprof_map_key(rows[1]);
    if (a->from.function != b->from.function)
        return SPROF_COMPARE(a->from.function, b->from.function);
    if (a->from.address != b->from.address)
        return SPROF_COMPARE(a->from.address, b->from.address);
    return SPROF_COMPARE(sprof_map_index(rows[0]), sprof_map_index(rows[1]));
}

static void put_rows(struct writer *writer)
{
    SPROF_VEC(const void *) rows = {0};
    for (size_t i = 0; i < sprof_map_count(&writer->graph.rows); i++)
        writer->graph.failed |= !sprof_vec_push(&rows, sprof_map_at(&writer->graph.rows, i));
    sprof_vec_sort(&rows, by_position);
    for (size_t i = 0; i < rows.count; i++)
        put_row(writer, rows.items[i]);
    sprof_vec_free(&rows);
}

static bool write_graph(const struct sprof_history *history, FILE *out, struct sprof_error *error)
{
    struct writer writer = {.profile = history->code->profile, .out = out};
    sprof_callgrind_collect(&writer.graph, history);
    if (!writer.graph.failed) {
        put_header(&writer);
        put_names(&writer);
        put_rows(&writer);
        struct sprof_error note;
        sprof_error_set(&note, "%s, not numbers of calls", calls_note);
        sprof_export_note(writer.profile, &note);
    }
    bool ok = !writer.graph.failed || sprof_out_of_memory(error);
    sprof_callgrind_clear(&writer.graph);
    return ok;
}

const struct sprof_export_format sprof_export_callgrind = {.name = "callgrind",
                                                           .extensions = ".callgrind",
                                                           .needs.histories = true,
                                                           .write_history = write_graph};
