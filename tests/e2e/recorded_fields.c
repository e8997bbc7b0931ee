#include "e2e/recorded_fields.h"

#include <signal.h>
#include <stdbool.h>
#include <string.h>

#include "e2e/recorded.h"
#include "harness/suite.h"

#define FAULTS "self/page-faults:u/samples"

const struct known_field c_fields[] = {
    {"account", "balance", 8, 101},
    {"account", "id", 0, 53},
    {"account", "history.amount", 64, 47},
    {"account", "place.y", 160, 43},
    {"account", "is_open+is_frozen", 24, 41},
    {"account", "rate", 40, 37},
    {"account", "code|weight", 48, 29},
    {"account", "low+high", 168, 28},
    {"account", "place.x", 152, 7},
    {"account", "high", 176, 7},
    {"account", "low", 168, 7},
    {"list", "items", 24, 27},
    {"list", "length", 16, 26},
    {"twin", "id", 0, 13},
    {"twin", "id", 40, 23},
    {"row", "total", 8, 31},
    {"row", "key", 0, 19},
    {"thread_data", "sheets.mark", 4096, 9},
    {"header", "kind", 8, 11},
    {"entry", NULL, 0, 0},
    {"neighbour", NULL, 0, 0},
    {0},
};

const struct known_field cxx_fields[] = {
    {"store::Item", "count", 8, 61},
    {"store::Counted", "count", 0, 59},
    {"store::Item", "price", 16, 53},
    {"store::Box<int>", "value", 4, 47},
    {"store::Box<double>", "value", 8, 43},
    {"store::Box<unsigned char>", "lid.label", 2, 41},
    {"geometry::Shape", "colour", 16, 37},
    {"store::Shelf", "load", 8, 31},
    {0},
};

const struct known_field rust_fields[] = {
    {"faults::Account", "balance", 8, 67},
    {"faults::Account", "id", 0, 59},
    {"faults::Account", "history.amount", 24, 53},
    {"faults::Slot<u32>", "value", 8, 47},
    {"faults::Shape", "(tag)", 0, 43},
    {0},
};

const struct known_field pascal_fields[] = {
    {"TAccount", "Balance", 8, 61},
    {"TAccount", "Id", 0, 59},
    {"TAccount", "History.Amount", 32, 53},
    {"TRow", "Total", 8, 31},
    {0},
};

json_t *record_faults(const char *program)
{
    run_ok(SPROF("record", "-e", "page-faults:u", "-c", "1", "--depth", "0", program));
    return run_json(SPROF("report", "--by", "field", "--format", "json"));
}

/* Free Pascal's DWARF 2 has names in capitals. */
static bool has(const json_t *row, const char *key, const char *text)
{
    const char *value = json_string_value(json_object_get(row, key));
    return value && text && strcasecmp(value, text) == 0;
}

void assert_fields(const json_t *report, const struct known_field *known)
{
    const json_t *rows = json_object_get(report, "rows");
    size_t matched = 0;
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        bool is_of_known_type = false;
        bool is_right = false;
        for (const struct known_field *field = known; field->type; field++) {
            is_of_known_type |= has(row, "type", field->type);
            is_right |= has(row, "type", field->type) && has(row, "field", field->field) &&
                        (int)number_at(row, "offset") == field->offset &&
                        (int)number_at(row, FAULTS) == field->faults;
        }
        ck_assert_msg(is_right || !is_of_known_type, "wrong: %s", (char *)keep(json_dumps(row, 0)));
        matched += is_right;
    }
    size_t expected = 0;
    for (const struct known_field *field = known; field->type; field++)
        expected += field->faults > 0;
    ck_assert_msg(matched == expected, "%zu fields of %zu in:\n%.3000s", matched, expected,
                  run_ok(SPROF("report", "--by", "field", "--top", "30")).out);
}

static void assert_unknown(const json_t *report, const char *reason, double faults)
{
    const json_t *row = row_with(report, "reason", reason);
    ck_assert_msg(row, "no row for: %s", reason);
    ck_assert(json_is_null(json_object_get(row, "type")));
    ck_assert(json_is_null(json_object_get(row, "offset")));
    /* The loader and libc have a few of their own. */
    ck_assert_double_ge(number_at(row, FAULTS), faults);
    ck_assert_double_le(number_at(row, FAULTS), faults + 20);
}

void assert_c_fields(const json_t *report)
{
    assert_fields(report, c_fields);
    const json_t *counters = row_with(report, "variable", "counters");
    ck_assert_ptr_nonnull(counters);
    ck_assert_double_eq(number_at(counters, FAULTS), 17);
    assert_unknown(report, "outside the pointer's type, as after a cast", 250);
    assert_unknown(report, "a pointer to void or to an undefined type", 240);
}

json_t *assert_touches(const char *path)
{
    static const struct {
        const char *data; /* a part of it */
        const char *kind;
        double faults;
    } known[] = {{"[stack]", "stack", 61 + 53}, {"[heap]", "heap", 19 + 71 + 11},
                 {"zeroed", "global", 101},     {"filled", "global", 37},
                 {"of_child", "global", 23},    {"/a table é.bin", "mapping", 19}};
    json_t *report =
        run_json(SPROF("report", path, "--by", "data", "--focus", "^touch$", "--format", "json"));
    const json_t *rows = json_object_get(report, "rows");
    const char *text = keep(json_dumps(rows, 0));
    ck_assert_msg(json_array_size(rows) == sizeof(known) / sizeof(*known), "%s", text);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        bool is_right = false;
        for (size_t j = 0; j < json_array_size(rows); j++) {
            const json_t *row = json_array_get(rows, j);
            const char *data = json_string_value(json_object_get(row, "data"));
            is_right |= data && strstr(data, known[i].data) && has(row, "kind", known[i].kind) &&
                        number_at(row, "self/page-faults/samples") == known[i].faults;
        }
        ck_assert_msg(is_right, "%s is wrong in %s", known[i].data, text);
    }
    return report;
}

void record_running_touches(void)
{
    struct child target = start_program(ARGV((WORKLOAD("touches")), "wait"), NULL);
    await_output(&target, "ready");
    remove("sprof.data");
    char pid[16];
    snprintf(pid, sizeof(pid), "%d", target.pid);
    struct child recorder = start_recording(
        SPROF("record", "--data", "-e", "page-faults", "-c", "1", "--depth", "0", "-p", pid), NULL);
    kill(target.pid, SIGUSR1);
    await_output(&target, "done");
    kill(recorder.pid, SIGINT);
    ck_assert_int_eq(finish_program(&recorder).status, 0);
    kill(target.pid, SIGUSR1);
    ck_assert_int_eq(finish_program(&target).status, 0);
}
