/* Public recordings from real PMUs, against their manifest and against this machine's perf. */
#include <stdio.h>
#include <string.h>

#include "harness/files.h"
#include "import/imported.h"

enum {
    RECORDINGS = 24,
    NAME_SIZE = 256
};

/* The first columns of a row in the manifest. */
struct recording {
    char *path;
    char *counts; /* "cycles=5; instructions=7" */
    char *features;
    bool old_perf_reads_it;
};

static struct recording recording_at(int index)
{
    const char *folder = getenv("SPROF_RECORDINGS");
    struct recording recording;
    char *rest = file_contents(SPROF_SOURCE_DIR "/tests/public-recordings.tsv", NULL);
    char *row = strsep(&rest, "\n");
    for (int i = 0; i <= index; i++)
        row = strsep(&rest, "\n");
    char *columns[7];
    for (size_t i = 0; i < SPROF_COUNT_OF(columns); i++)
        ck_assert_ptr_nonnull(columns[i] = strsep(&row, "\t"));
    ck_assert_int_gt(asprintf(&recording.path, "%s/%s", folder, columns[0]), 0);
    return (struct recording){keep(recording.path), columns[1], columns[3],
                              strncmp(columns[6], "ok", 2) == 0};
}

static json_t *report_of(const char *path)
{
    return run_json(SPROF("report", path, "--by", "module", "--format", "json"));
}

static void add_to(json_t *sums, const char *key, json_int_t amount)
{
    json_object_set_new(sums, key,
                        json_integer(json_integer_value(json_object_get(sums, key)) + amount));
}

static void assert_same(json_t *ours, json_t *theirs, const char *path)
{
    ck_assert_msg(json_equal(ours, theirs), "%s: %s, not %s", path,
                  json_dumps(ours, JSON_SORT_KEYS), json_dumps(theirs, JSON_SORT_KEYS));
    json_decref(ours);
    json_decref(theirs);
}

static json_t *manifest_counts(struct recording recording)
{
    json_t *counts = json_object();
    for (char *item; (item = strsep(&recording.counts, ";"));) {
        char *equals = strrchr(item, '=');
        *equals = '\0';
        json_int_t count = strtoll(equals + 1, NULL, 10);
        char name[NAME_SIZE];
        if (sscanf(item, " cpu_%*[a-z]/%255[^/]", name) != 1)
            ck_assert_int_eq(sscanf(item, "%255s", name), 1);
        if (strncmp(name, "dummy", strlen("dummy")) != 0)
            add_to(counts, name, count);
    }
    return counts;
}

START_TEST(each_event_has_the_samples_of_the_manifest)
{
    struct recording recording = recording_at(_i);
    json_t *counts = json_object();
    size_t index;
    json_t *event;
    json_t *events = json_object_get(report_of(recording.path), "events");
    json_array_foreach(events, index, event)
        add_to(counts, json_string_value(json_object_get(event, "name")),
               (json_int_t)number_at(event, "samples"));
    assert_same(counts, manifest_counts(recording), recording.path);
}

/* perf calls the kernel unknown where a file has no mapping of it. */
static const char *common_name(const char *module)
{
    bool is_kernel = strncmp(module, "[kernel", strlen("[kernel")) == 0;
    return is_kernel || strcmp(module, "[unknown]") == 0 ? "[kernel]" : module;
}

static json_t *perf_weights(const char *path)
{
    json_t *weights = json_object();
    char *rest = keep(strdup(run_ok(ARGV("perf", "report", "--force", "--input", path, "--stdio",
                                         "--no-children", "--no-group", "--no-branch-stack",
                                         "--call-graph=none", "--sort=dso", "--fields=period,dso"))
                                 .out));
    for (char *line; (line = strsep(&rest, "\n"));) {
        char *after;
        char module[NAME_SIZE];
        json_int_t weight = strtoll(line, &after, 10);
        if (weight > 0 && sscanf(after, "%255s", module) == 1)
            add_to(weights, common_name(module), weight);
    }
    return weights;
}

START_TEST(each_module_has_the_weight_that_perf_gives_it)
{
    struct recording recording = recording_at(_i);
    if (!recording.old_perf_reads_it)
        return;
    json_t *weights = json_object();
    size_t index;
    json_t *row;
    json_t *rows = json_object_get(report_of(recording.path), "rows");
    json_array_foreach(rows, index, row)
    {
        const char *event;
        json_t *cell;
        json_object_foreach(json_object_get(row, "self"), event,
                            cell) if (number_at(cell, "count") > 0)
            add_to(weights, common_name(json_string_value(json_object_get(row, "module"))),
                   (json_int_t)number_at(cell, "count"));
    }
    assert_same(weights, perf_weights(recording.path), recording.path);
}

START_TEST(nothing_is_named_from_this_machine)
{
    struct recording recording = recording_at(_i);
    json_t *report =
        run_json(SPROF("report", recording.path, "--by", "function", "--format", "json"));
    size_t index;
    json_t *row;
    json_array_foreach(json_object_get(report, "rows"), index, row)
        assert_contains(json_string_value(json_object_get(row, "function")), "+0x");
}

START_TEST(seeded_corruption_never_crashes)
{
    enum {
        LARGEST = 110000
    };
    size_t size;
    const char *bytes = file_contents(recording_at(_i).path, &size);
    ck_assert_uint_gt(import_corrupted(bytes, SPROF_MIN(size, LARGEST), _i, 8), 0);
}

void add_tests(TCase *tests)
{
    if (!getenv("SPROF_RECORDINGS"))
        skip_suite("SPROF_RECORDINGS is unset");
    tcase_add_loop_test(tests, each_event_has_the_samples_of_the_manifest, 0, RECORDINGS);
    tcase_add_loop_test(tests, each_module_has_the_weight_that_perf_gives_it, 0, RECORDINGS);
    tcase_add_loop_test(tests, nothing_is_named_from_this_machine, 0, RECORDINGS);
    tcase_add_loop_test(tests, seeded_corruption_never_crashes, 0, RECORDINGS);
}
