/* Levels, latencies and sharing, from a real PEBS recording and from made-up ones. */
#include <stdlib.h>

#include "e2e/built.h"
#include "e2e/recorded.h"
#include "import/imported.h"

#define PUBLIC "pebs-load-latency-weightstruct-skylakex-5.17"
#define HEAP UINT64_C(0x7f1234560000)

#define HIT(level) (PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVL, level))
#define NUMBER(level) (PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVLNUM, level))
#define LOAD PERF_MEM_S(OP, LOAD)
#define CONTENDED_LOAD (LOAD | HIT(L3) | PERF_MEM_S(SNOOP, HITM))
#define STORE (PERF_MEM_S(OP, STORE) | HIT(L1))

enum {
    IMAGE = 0x400000,
    IMAGE_SIZE = 0x10000
};

static const char *text_at(const json_t *row, const char *key)
{
    const char *text = json_string_value(json_object_get(row, key));
    return text ? text : "null";
}

static double samples_of(const json_t *row)
{
    json_t *events = json_object_get(row, "self");
    return number_at(json_object_iter_value(json_object_iter(events)), "samples");
}

START_TEST(the_public_recording_has_perfs_levels_and_latencies)
{
    const char *folder = getenv("SPROF_RECORDINGS");
    if (!folder) {
        skip_part("SPROF_RECORDINGS is unset");
        return;
    }
    run_ok(ARGV("sh", "-c",
                "ln -s \"$0\"/" PUBLIC ".data perf.data && "
                "zcat \"$0\"/expected/" PUBLIC ".perf6.1-mem.txt.gz | awk '"
                "{ match($0, /LVL [A-Z0-9]+/); level = substr($0, RSTART + 4, RLENGTH - 4);"
                "  count[level]++; sum[level] += $(NF - 1) }"
                "END { for (level in count) print level, count[level], sum[level] }' > expected",
                folder));
    json_t *report = report_by("level", "perf.data");
    FILE *expected = fopen("expected", "r");
    size_t levels = 0;
    for (char level[16], count[16], sum[16];
         fscanf(expected, "%15s %15s %15s", level, count, sum) == 3; levels++) {
        const json_t *row = row_with(report, "level", level);
        ck_assert_double_eq(samples_of(row), strtod(count, NULL));
        ck_assert_double_eq_tol(number_at(row, "mean_latency") * samples_of(row), strtod(sum, NULL),
                                0.01);
    }
    fclose(expected);
    ck_assert_uint_eq(levels, 4);
    ck_assert_uint_eq(json_array_size(json_object_get(report, "rows")), levels);
    ck_assert_double_eq(samples_of(row_with(report_by("data", "perf.data"), "data", "[kernel]")),
                        8);
}

static void begin(const char *event, uint32_t type, unsigned precision)
{
    perf_add_event(&made, event,
                   (struct perf_event_attr){.type = type,
                                            .precise_ip = precision & 3,
                                            .mmap_data = 1,
                                            .sample_type = PERF_SAMPLE_ADDR | PERF_SAMPLE_DATA_SRC |
                                                           PERF_SAMPLE_WEIGHT_STRUCT});
    perf_add_mapping(&made, (struct perf_mapping){"//anon", HEAP, 1 << 20, .is_data = true});
}

static void add_access(int32_t tid, uint64_t ip, uint64_t address, uint64_t source)
{
    made.tid = tid;
    made.time_ns++;
    perf_add_sample(&made, (struct perf_sample){ip, 1, .data_addr = address, .latency = 100,
                                                .data_source = source});
}

START_TEST(every_encoding_of_a_level_is_understood)
{
    static const struct {
        uint64_t source;
        const char *level;
    } levels[] = {
        {LOAD | NUMBER(L1), "L1"},
        {LOAD | HIT(LFB) | PERF_MEM_S(LVLNUM, NA), "LFB"},
        {PERF_MEM_S(OP, STORE) | PERF_MEM_S(LVL, L1) | PERF_MEM_S(LVL, MISS), "L1 miss"},
        {LOAD | HIT(L2), "L2"},
        {LOAD | PERF_MEM_S(LVL, MISS) | PERF_MEM_S(LVLNUM, L3), "L3 miss"},
        {LOAD | NUMBER(ANY_CACHE), "other cache"},
        {LOAD | NUMBER(ANY_CACHE) | PERF_MEM_S(REMOTE, REMOTE), "remote cache"},
        {LOAD | HIT(LOC_RAM), "RAM"},
        {LOAD | NUMBER(RAM) | PERF_MEM_S(REMOTE, REMOTE), "remote RAM"},
        {LOAD | HIT(UNC), "uncached"},
        {LOAD | PERF_MEM_S(LVL, NA), "null"},
    };
    begin("ibs_op//", PERF_TYPE_MAX + 5, 0);
    for (size_t i = SPROF_COUNT_OF(levels); i-- > 0;)
        add_access(0, IMAGE, HEAP, levels[i].source);
    /* The instruction's own latency, in the upper half, is not the load's. */
    perf_add_sample(&made, (struct perf_sample){IMAGE, 3, .data_addr = HEAP,
                                                .latency = UINT64_C(77) << 32 | 20,
                                                .data_source = levels[0].source});
    perf_write(&made, "perf.data");
    const json_t *rows = json_object_get(report_by("level", "perf.data"), "rows");
    ck_assert_uint_eq(json_array_size(rows), SPROF_COUNT_OF(levels));
    for (size_t i = 0; i < SPROF_COUNT_OF(levels); i++)
        ck_assert_str_eq(text_at(json_array_get(rows, i), "level"), levels[i].level);
    ck_assert_double_eq(number_at(json_array_get(rows, 0), "mean_latency"), (100 + 3 * 20) / 4.0);
    ck_assert(json_is_null(json_object_get(json_array_get(rows, 2), "mean_latency")));
    ck_assert(!strstr(report_notes(report_by("field", "perf.data")), "estimate"));
}

/* Each function's first instruction is its access. */
static void map_program(void)
{
    put_text_file("shared.c", "struct stats { long reads; long writes; int slots[2]; };\n"
                              "_Alignas(64) struct stats stats[4] = {{1}};\n"
                              "long get_reads(struct stats *s) { return s->reads; }\n"
                              "void set_writes(struct stats *s, long n) { s->writes = n; }\n"
                              "int get_slot(struct stats *s) { return s->slots[0]; }\n"
                              "void set_slot(struct stats *s, int n) { s->slots[1] = n; }\n"
                              "int main(void) { return 0; }\n");
    run_ok(ARGV("gcc", "-O2", "-g", "-no-pie", "-fcf-protection=none", "-Wl,-z,noseparate-code",
                "shared.c", "-o", "shared"));
    const char *path = keep(realpath("shared", NULL));
    perf_add_mapping(&made, (struct perf_mapping){path, IMAGE, IMAGE_SIZE, .is_data = true});
    perf_add_mapping(&made, (struct perf_mapping){path, IMAGE, .length = 0x1000});
}

static uint64_t address_of(const char *symbol)
{
    return strtoull(run_ok(ARGV("sh", "-c", "nm shared | grep \" $0$\"", symbol)).out, NULL, 16);
}

static void assert_place(const json_t *rows, size_t index, const char *expected)
{
    const json_t *row = json_array_get(rows, index);
    char text[256];
    snprintf(text, sizeof(text), "%.0f %s +%.0f %s %s %s: %.0f of %.0f, %zu threads",
             number_at(row, "cache_line"), text_at(row, "sharing"), number_at(row, "offset"),
             text_at(row, "data"), text_at(row, "field"), text_at(row, "function"),
             number_at(row, "contended"), number_at(row, "loads") + number_at(row, "stores"),
             json_array_size(json_object_get(row, "threads")));
    ck_assert_str_eq(text, expected);
}

START_TEST(lines_are_listed_with_their_fields_and_threads)
{
    begin("cpu/mem-loads,ldlat=30/P", PERF_TYPE_RAW, 2);
    perf_add_event(&made, "cpu/mem-loads-aux/", made.attrs[0]);
    map_program();
    uint64_t stats = address_of("stats");
    uint64_t get_reads = address_of("get_reads");
    uint64_t set_slot = address_of("set_slot");
    for (int32_t tid = 11; tid <= 13; tid++)
        add_access(tid, get_reads, stats, CONTENDED_LOAD);
    add_access(14, address_of("set_writes"), stats + 8, STORE);
    add_access(14, set_slot, stats + 64, STORE);
    /* The store lies within the 8 bytes that are read. */
    add_access(11, get_reads, HEAP, CONTENDED_LOAD);
    add_access(11, get_reads, HEAP, CONTENDED_LOAD);
    add_access(12, set_slot, HEAP + 4, STORE);
    /* One field, but two of its elements. */
    add_access(11, address_of("get_slot"), HEAP + 80, CONTENDED_LOAD);
    add_access(12, set_slot, HEAP + 84, STORE);
    perf_write(&made, "perf.data");
    run_ok(SPROF("pack", "perf.data", "-o", "packed.data"));
    ck_assert_int_eq(remove(_i ? "shared" : "packed.data"), 0);
    const char *path = _i ? "packed.data" : "perf.data";

    json_t *report = report_by("sharing", path);
    ck_assert_uint_eq(json_array_size(json_object_get(report, "events")), 1);
    const json_t *rows = json_object_get(report, "rows");
    ck_assert_uint_eq(json_array_size(rows), 6);
    assert_place(rows, 0, "1 false +0 stats stats.reads get_reads: 3 of 3, 3 threads");
    assert_place(rows, 1, "1 false +8 stats stats.writes set_writes: 0 of 1, 1 threads");
    assert_place(rows, 2, "2 true +0 [heap] stats.reads get_reads: 2 of 2, 1 threads");
    assert_place(rows, 3, "2 true +4 [heap] stats.slots set_slot: 0 of 1, 1 threads");
    assert_place(rows, 4, "3 false +16 [heap] stats.slots get_slot: 1 of 1, 1 threads");
    assert_contains(run_ok(SPROF("report", "--by", "sharing", path)).out, "stats+8");
    assert_contains(run_ok(SPROF("report", "--by", "sharing", "--format", "csv", path)).out,
                    "/11; /12; /13");
    assert_contains(report_notes(report_by("level", path)), "--by sharing");
}

START_TEST(a_verdict_says_no_more_than_the_samples_show)
{
    static const struct {
        const char *verdict;
        struct {
            int32_t tid;
            uint64_t offset;
            uint64_t source;
        } accesses[4];
    } cases[] = {
        {"null", {{1, 0, CONTENDED_LOAD}, {1, 8, STORE}}},
        {"likely false", {{1, 0, CONTENDED_LOAD}, {2, 8, CONTENDED_LOAD}}},
        {"likely true", {{1, 0, CONTENDED_LOAD}, {2, 0, CONTENDED_LOAD}}},
        {"true", {{1, 0, CONTENDED_LOAD}, {2, 0, CONTENDED_LOAD | PERF_MEM_S(LOCK, LOCKED)}}},
        {"false", {{1, 0, CONTENDED_LOAD}, {1, 0, STORE}, {2, 8, CONTENDED_LOAD}, {2, 8, STORE}}},
        {"both", {{1, 0, CONTENDED_LOAD}, {2, 0, STORE}, {3, 8, CONTENDED_LOAD}}},
    };
    begin("loads", PERF_TYPE_RAW, 2);
    for (size_t i = 0; i < SPROF_COUNT_OF(cases); i++) {
        for (size_t j = 0; j < 4 && cases[i].accesses[j].tid != 0; j++)
            add_access(cases[i].accesses[j].tid, IMAGE, HEAP + 64 * i + cases[i].accesses[j].offset,
                       cases[i].accesses[j].source);
        /* Orders the lines. */
        for (size_t j = 0; j < 4 * (SPROF_COUNT_OF(cases) - i); j++)
            add_access(1, IMAGE, HEAP + 64 * i, CONTENDED_LOAD);
    }
    perf_write(&made, "perf.data");
    const json_t *rows = json_object_get(report_by("sharing", "perf.data"), "rows");
    ck_assert_uint_eq(json_array_size(rows), 10);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        ck_assert_str_eq(text_at(row, "sharing"),
                         cases[(size_t)number_at(row, "cache_line") - 1].verdict);
    }
}

START_TEST(processes_share_a_line_only_through_a_shared_mapping)
{
    begin("loads", PERF_TYPE_RAW, 2);
    for (made.pid = 20; made.pid <= 21; made.pid++) {
        uint64_t start = (uint64_t)made.pid << 32;
        perf_add_mapping(&made, (struct perf_mapping){"/dev/shm/queue", start, 4096, .inode = 5,
                                                      .is_data = true, .is_shared = true});
        add_access(0, IMAGE, start + 8, CONTENDED_LOAD | PERF_MEM_S(LOCK, LOCKED));
        add_access(0, IMAGE, HEAP, CONTENDED_LOAD | PERF_MEM_S(LOCK, LOCKED));
    }
    perf_write(&made, "perf.data");
    json_t *report = report_by("sharing", "perf.data");
    ck_assert_uint_eq(json_array_size(json_object_get(report, "rows")), 3);
    ck_assert_str_eq(text_at(row_with(report, "sharing", "true"), "data"), "/dev/shm/queue");

    /* Each pack scrambles the same address in its own way. */
    uint64_t scrambled[2];
    for (size_t i = 0; i < 2; i++) {
        run_ok(SPROF("pack", "perf.data", "-o", "packed.data"));
        scrambled[i] = read_recorded("packed.data")->samples.items[0].data.scrambled_addr;
        ck_assert_uint_eq(scrambled[i] % SPROF_CACHE_LINE_SIZE, 8);
    }
    ck_assert_uint_ne(scrambled[0], scrambled[1]);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_public_recording_has_perfs_levels_and_latencies);
    tcase_add_test(tests, every_encoding_of_a_level_is_understood);
    tcase_add_loop_test(tests, lines_are_listed_with_their_fields_and_threads, 0, 2);
    tcase_add_test(tests, a_verdict_says_no_more_than_the_samples_show);
    tcase_add_test(tests, processes_share_a_line_only_through_a_shared_mapping);
}
