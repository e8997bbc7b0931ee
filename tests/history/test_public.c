/* Histories from real hardware, entry by entry against what perf script printed for them. */
#include <glob.h>
#include <inttypes.h>
#include <stdio.h>

#include "analysis/synthetic.h"
#include "sprof/reader.h"

enum {
    PAGE_MASK = 0xfff
};

static const char *const names[] = {
    "branch-arm64-etm-hwindex-5.15", "lbr16-amd-spec-5.19",
    "lbr16-attr136-haswell-6.8",     "lbr16-callchain-sandybridge-3.8",
    "lbr16-lost-simpleperf-x86",     "lbr16-raw-callchain-sandybridge-3.4",
    "lbr32-cycles-skylake-4.14",     "lbr32-cycles-throttle-skylakex-4.13"};

struct comparison {
    struct sprof_catalog *catalog;
    char *lines;
    uint64_t entries;
    /* Perf prints run-time addresses, so within a sample each module has one distance. */
    struct sprof_map distances;
};

static bool is_address(struct comparison *comparison, uint32_t id, uint64_t address)
{
    const struct sprof_location *location = sprof_catalog_location(comparison->catalog, id);
    if (sprof_catalog_module(comparison->catalog, location->module)->kind == SPROF_MODULE_KERNEL)
        return location->offset == address;
    bool added;
    uint64_t *distance =
        sprof_map_put(&comparison->distances, &location->module, sizeof(location->module), &added);
    if (added)
        *distance = address - location->offset;
    return address - location->offset == *distance && !(*distance & PAGE_MASK);
}

/* `text` is such as "0x10/0x20/P/-/-/3/". */
static bool is_entry(struct comparison *comparison, const struct sprof_branch *branch, char *text)
{
    const struct sprof_edge *edge = sprof_catalog_edge(comparison->catalog, branch->edge);
    uint64_t from = strtoull(text, &text, 16);
    uint64_t to = strtoull(text + 1, &text, 16);
    const char *guess = branch->flags & SPROF_BRANCH_PREDICTED ? "P" : "-";
    char flags[32];
    snprintf(flags, sizeof(flags), "/%s/%c/%c/%u/",
             branch->flags & SPROF_BRANCH_MISPREDICTED ? "M" : guess,
             branch->flags & SPROF_BRANCH_IN_TRANSACTION ? 'X' : '-',
             branch->flags & SPROF_BRANCH_ABORTED ? 'A' : '-', branch->cycles);
    return is_address(comparison, edge->from, from) && is_address(comparison, edge->to, to) &&
           strncmp(text, flags, strlen(flags)) == 0;
}

static bool compare_sample(void *context, const struct sprof_sample *sample,
                           struct sprof_error *error)
{
    struct comparison *comparison = context;
    char *line = strsep(&comparison->lines, "\n");
    uint32_t count = 0;
    sprof_map_clear(&comparison->distances);
    for (char *word; (word = strsep(&line, " "));) {
        if (!strchr(word, '/') || strncmp(word, "0x0/0x0/", strlen("0x0/0x0/")) == 0)
            continue;
        if (count == sample->branch_count || !is_entry(comparison, &sample->branches[count], word))
            return sprof_fail(error, "entry %" PRIu64 " is not %s", comparison->entries + count,
                              word);
        count++;
    }
    comparison->entries += count;
    return count == sample->branch_count || sprof_fail(error, "a sample has too many entries");
}

static const char *path_of(const char *folder, const char *name, const char *ending)
{
    char *pattern;
    ck_assert_int_gt(
        asprintf(&pattern, "%s/%s%s%s", getenv("SPROF_RECORDINGS"), folder, name, ending), 0);
    glob_t found;
    ck_assert_msg(glob(keep(pattern), 0, NULL, &found) == 0, "no %s", pattern);
    const char *path = keep(strdup(found.gl_pathv[0]));
    globfree(&found);
    return path;
}

START_TEST(every_entry_equals_perfs_and_is_in_the_table)
{
    const char *path = path_of("", names[_i], ".data");
    const char *expected = run_ok(ARGV("zcat", path_of("expected/", names[_i], ".*brstack*"))).out;
    struct comparison comparison = {.catalog = sprof_catalog_new(),
                                    .lines = keep(strdup(expected)),
                                    .distances = SPROF_MAP_OF(uint64_t)};
    struct sprof_run run = {0};
    struct sprof_error error;
    ck_assert_msg(sprof_read(path, NULL, comparison.catalog, &run,
                             (struct sprof_sink){&comparison, compare_sample}, &error),
                  "%s: %s", names[_i], error.message);
    ck_assert_str_eq(comparison.lines, "");
    sprof_map_clear(&comparison.distances);
    sprof_run_clear(&run);
    sprof_catalog_free(comparison.catalog);

    struct sprof_input input = INPUT(.paths = STRINGS(path));
    uint64_t taken = 0;
    size_t index;
    json_t *row;
    json_t *rows = json_object_get(report_json(input, OPTIONS(.by = "branch")), "rows");
    json_array_foreach(rows, index, row) taken += json_integer_value(json_object_get(row, "taken"));
    ck_assert_uint_gt(taken, 0);
    ck_assert_uint_eq(taken, comparison.entries);
    assert_contains(report_text(input, OPTIONS(.by = "path")), "sampled");
    assert_contains(report_text(input, OPTIONS(.by = "block")), "Address");
}
END_TEST

void add_tests(TCase *tests)
{
    if (!getenv("SPROF_RECORDINGS"))
        skip_suite("SPROF_RECORDINGS is unset");
    tcase_add_loop_test(tests, every_entry_equals_perfs_and_is_in_the_table, 0,
                        SPROF_COUNT_OF(names));
}
