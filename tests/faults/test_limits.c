/* Input at and past the limits in docs/limits.md, with 1 GiB of addresses and 5 s of CPU time. */
#include <sys/resource.h>
#include <unistd.h>
#include <xxhash.h>

#include "analysis/synthetic.h"
#include "harness/files.h"
#include "harness/sanitizer.h"
#include "import/perf_file.h"
#include "resolve/binary.h"
#include "resolve/names.h"
#include "store/chunk.h"
#include "store/item.h"

#define FILE_HEADER SPROF_FILE_MAGIC "\1\0\0\0"
#define LITERAL(text) text, sizeof(text) - 1

static void cap(void)
{
    if (setrlimit(RLIMIT_CPU, &(struct rlimit){5, 5}) != 0 ||
        (!is_sanitized() && setrlimit(RLIMIT_AS, &(struct rlimit){1 << 30, 1 << 30}) != 0))
        abort();
}

static struct outcome run_capped(const char *const argv[], int status)
{
    struct child child = start_program(argv, cap);
    struct outcome outcome = finish_program(&child);
    ck_assert_msg(outcome.status == status, "status %d: %.1000s", outcome.status, outcome.err);
    return outcome;
}

static void save(struct sprof_buffer *file)
{
    put_file("sprof.data", file->bytes.items, file->bytes.count);
    sprof_buffer_free(file);
}

static char *repeated(const char *part, size_t count)
{
    char *text = keep(calloc(count + 1, strlen(part)));
    for (char *end = text; count > 0; count--)
        end = stpcpy(end, part);
    return text;
}

START_TEST(a_chunk_is_judged_by_its_header)
{
    static const uint32_t sizes[][2] = {{SPROF_MAX_CHUNK_SIZE, SPROF_MAX_CHUNK_SIZE + 1},
                                        {UINT32_MAX, 1},
                                        {UINT32_MAX, UINT32_MAX},
                                        {1000, 1001 * SPROF_MAX_CHUNK_EXPANSION}};
    struct sprof_buffer file = {0};
    sprof_buffer_bytes(&file, LITERAL(FILE_HEADER));
    size_t start = file.bytes.count;
    sprof_buffer_bytes(&file, LITERAL(SPROF_CHUNK_SYNC));
    sprof_buffer_bytes(&file, sizes[_i], sizeof(sizes[_i]));
    sprof_buffer_u64(&file, 0);
    sprof_buffer_u32(&file, XXH3_64bits(file.bytes.items + start, file.bytes.count - start));
    save(&file);
    assert_contains(run_capped(SPROF("report"), 1).err, "16 MiB, or expands more than 64 times");
}

enum counted {
    FRAMES,
    BRANCHES,
    EVENTS,
    PROPERTIES,
    COUNTED_KINDS
};

static const unsigned limits[COUNTED_KINDS] = {SPROF_MAX_STACK_DEPTH, SPROF_MAX_BRANCHES,
                                               SPROF_MAX_EVENTS, SPROF_MAX_PROPERTIES};

/* Empties `body`. */
static void put_item(struct sprof_buffer *payload, enum sprof_item_type type,
                     struct sprof_buffer *body, const char *rest, size_t size)
{
    sprof_buffer_bytes(body, rest, size);
    sprof_put_item(payload, type, body);
    sprof_buffer_free(body);
}

static void put_zeros(struct sprof_buffer *out, size_t count)
{
    ck_assert(sprof_vec_resize(&out->bytes, out->bytes.count + count));
}

/* One sample in one place. The writer itself refuses to pass a limit. */
static void put_items(struct sprof_buffer *payload, const unsigned counts[COUNTED_KINDS])
{
    struct sprof_buffer body = {0};
    struct sprof_buffer sample = {0};
    put_item(payload, SPROF_ITEM_POSITION, &body, LITERAL("\0\0\0\0\0\40\0\0"));
    for (unsigned i = 0; i < counts[EVENTS]; i++) {
        sprof_buffer_varint(&body, i);
        put_item(payload, SPROF_ITEM_EVENT, &body, LITERAL("e\0\0\0\0\1\0\0\0\0\0"));
    }
    for (unsigned i = 0; i < counts[PROPERTIES]; i++) {
        sprof_buffer_varint(&body, i + 1);
        put_item(payload, SPROF_ITEM_PROPERTY, &body, LITERAL("\0value\0"));
    }
    put_item(payload, SPROF_ITEM_MODULE, &body, LITERAL("\0m\0\0\0\0\0"));
    put_item(payload, SPROF_ITEM_LOCATIONS, &body, LITERAL("\0\0"));
    put_item(payload, SPROF_ITEM_THREAD, &body, LITERAL("\1\1\0\0"));
    put_item(payload, SPROF_ITEM_EDGES, &body, LITERAL("\0\0"));
    sprof_buffer_varint(&body, SPROF_STACK_WHOLE);
    sprof_buffer_varint(&body, counts[FRAMES]);
    put_zeros(&body, counts[FRAMES]);
    put_item(payload, SPROF_ITEM_STACKS, &body, LITERAL(""));

    sprof_buffer_bytes(&sample, LITERAL("\0\0\0\2\2"));
    sprof_buffer_varint(&sample, SPROF_FIRST_STACK + counts[FRAMES] - 1);
    sprof_buffer_varint(&body, counts[BRANCHES]);
    put_zeros(&body, (size_t)3 * counts[BRANCHES]);
    sprof_put_item(&sample, SPROF_EXTENSION_BRANCHES, &body);
    sprof_put_sized(&body, &sample);
    sprof_buffer_free(&sample);
    put_item(payload, SPROF_ITEM_SAMPLES, &body, LITERAL(""));
    put_item(payload, SPROF_ITEM_END, &body, LITERAL(""));
}

static void save_recording(enum counted kind, unsigned count)
{
    unsigned counts[COUNTED_KINDS] = {1, 1, 1, 1};
    counts[kind] = count;
    struct sprof_buffer payload = {0};
    struct sprof_buffer file = {0};
    put_items(&payload, counts);
    sprof_buffer_bytes(&file, LITERAL(FILE_HEADER));
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    ck_assert(sprof_chunk_seal(compressor, &payload, &file));
    ZSTD_freeCCtx(compressor);
    sprof_buffer_free(&payload);
    save(&file);
}

START_TEST(a_recording_may_reach_a_limit_but_not_pass_it)
{
    save_recording(_i, limits[_i]);
    assert_contains(run_capped(SPROF("export", "--format", "perf-script"), 0).out, "0x0/0x0");
    run_capped(SPROF("report", "--tree"), 0);
    save_recording(_i, limits[_i] + 1);
    assert_contains(run_capped(SPROF("export", "--format", "perf-script"), 1).err, "is damaged");
    save_recording(_i, limits[_i] * 1000);
    assert_contains(run_capped(SPROF("export", "--format", "perf-script"), 1).err, "is damaged");
}

START_TEST(compressed_perf_data_cannot_expand_without_end)
{
    enum {
        FRAME_RECORDS = 1 << 20,
        FRAME_COUNT = 4000
    };
    struct perf_event_header *records = keep(calloc(FRAME_RECORDS, sizeof(*records)));
    for (size_t i = 0; i < FRAME_RECORDS; i++)
        records[i] = (struct perf_event_header){SPROF_PERF_FINISHED_ROUND, 0, sizeof(*records)};
    char frame[4096];
    size_t size = ZSTD_compress(frame, sizeof(frame), records, FRAME_RECORDS * sizeof(*records), 1);
    ck_assert(!ZSTD_isError(size));
    struct perf_file file = {0};
    perf_add_event(&file, "cycles", (struct perf_event_attr){0});
    for (int i = 0; i < FRAME_COUNT; i++)
        perf_add_record(&file, SPROF_PERF_COMPRESSED, 0, frame, size);
    perf_write(&file, "sprof.data");
    assert_contains(run_capped(SPROF("report"), 1).err, "more than 64 records");
}

START_TEST(typed_events_are_refused_before_the_command_runs)
{
    char *many = repeated("r12345,", 10000);
    for (size_t i = 0, length = 0; i < 5000; i++)
        length += sprintf(many + length, "%sr%zx", i ? "," : "", i);
    const char *lists[] = {repeated("cycles", 10000), many};
    const char *refusals[] = {"over 255 bytes", "more than 255 events"};
    assert_contains(run_capped(SPROF("record", "-e", lists[_i], "touch", "ran"), 2).err,
                    refusals[_i]);
    ck_assert_int_ne(access("ran", F_OK), 0);
}

START_TEST(a_long_or_explosive_symbol_is_cut)
{
    char *symbols[] = {repeated("long", 1 << 18),
                       repeated("P", 4000),
                       repeated("I1a", 1300),
                       keep(strdup("_RINvC1a1bFGzzzzzzzzzz_EuE")),
                       keep(strdup("_RNvMINvC1a1bFGzzzzzzzzzz_EuEu1c")),
                       repeated("R", 4000)};
    if (_i == 1 || _i == 2)
        memcpy(symbols[_i], "_Z1fP1a1a", _i == 1 ? 5 : 3);
    if (_i == 5)
        memcpy(symbols[_i], "_RINvC1a1b", 10);
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, symbols[_i], 1);
    synthetic_finish(recording);
    size_t length = strcspn(run_capped(SPROF("export", "--format", "folded"), 0).out, "\n");
    ck_assert_uint_gt(length, 10);
    ck_assert_uint_lt(length, SPROF_MAX_NAME + 100);
}

START_TEST(weights_past_64_bits_keep_a_tree_in_order)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    recording->next.weight = UINT64_C(1) << 63;
    synthetic_add(recording, "main|left", 1);
    synthetic_add(recording, "main|right", 1);
    synthetic_finish(recording);
    json_t *tree = report_json(INPUT(), OPTIONS(.tree = true));
    ck_assert_str_eq(rows_in_brief(tree, "function"), "main 0/2, left 1/1, right 1/1");
    assert_contains(notes_in(tree), "more than 64 bits");
}

START_TEST(a_huge_path_is_not_read_again_for_each_place)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    struct sprof_module module = {.kind = SPROF_MODULE_FILE, .path = repeated("x", 8 << 20)};
    uint32_t id = sprof_catalog_add_module(recording->catalog, &module);
    for (uint64_t offset = 0; offset < 50000; offset++)
        synthetic_add_location(recording, (struct sprof_location){offset, id, 0}, 1);
    synthetic_finish(recording);
    run_capped(SPROF("report"), 1);
}

static void build_inline_chain(unsigned depth)
{
    FILE *source = fopen("chain.c", "we");
    fputs("#define F static inline __attribute__((always_inline)) int\n"
          "F f0(int x) { return x * x; }\n",
          source);
    for (unsigned i = 1; i < depth; i++)
        fprintf(source, "F f%u(int x) { return f%u(x); }\n", i, i - 1);
    fprintf(source, "int real(int x) { return f%u(x); }\n", depth - 1);
    ck_assert_int_eq(fclose(source), 0);
    run_ok(ARGV("gcc", "-O1", "-g", "-nostdlib", "-e", "real", "-no-pie", "-Wl,-Ttext=0x500000",
                "chain.c", "-o", "chain"));
}

START_TEST(a_deep_inline_chain_keeps_both_ends)
{
    build_inline_chain(SPROF_MAX_INLINE_FRAMES + 20);
    cap();
    struct sprof_binary *binary =
        sprof_binary_open(&(struct sprof_module){.kind = SPROF_MODULE_FILE, .path = "chain"}, NULL);
    struct sprof_frame frames[SPROF_MAX_INLINE_FRAMES];
    ck_assert_uint_eq(sprof_binary_resolve(binary, 0x500000, frames), SPROF_MAX_INLINE_FRAMES);
    ck_assert_str_eq(frames[0].function->name, "f0");
    ck_assert_str_eq(frames[SPROF_MAX_INLINE_FRAMES - 1].function->name, "real");
    sprof_binary_close(binary);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_chunk_is_judged_by_its_header, 0, 4);
    tcase_add_loop_test(tests, a_recording_may_reach_a_limit_but_not_pass_it, 0, COUNTED_KINDS);
    tcase_add_test(tests, compressed_perf_data_cannot_expand_without_end);
    tcase_add_loop_test(tests, typed_events_are_refused_before_the_command_runs, 0, 2);
    tcase_add_loop_test(tests, a_long_or_explosive_symbol_is_cut, 0, 6);
    tcase_add_test(tests, weights_past_64_bits_keep_a_tree_in_order);
    tcase_add_test(tests, a_huge_path_is_not_read_again_for_each_place);
    tcase_add_test(tests, a_deep_inline_chain_keeps_both_ends);
}
