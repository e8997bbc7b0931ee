/* The forms that a perf.data file takes, whole and damaged. */
#include <string.h>
#include <sys/stat.h>

#include "harness/files.h"
#include "import/imported.h"

#define STORY                                                                                      \
    "10 event=0 weight=5 cpu=4294967295 exact=0 app/app 7/7 | one+10 end=2\n"                      \
    "20 event=1 weight=6 cpu=4294967295 exact=0 app/app 7/7 | one+20 end=2\n"                      \
    "30 event=0 weight=7 cpu=4294967295 exact=0 app/app 7/7 | two+10 end=2\n"

static void add_sample(uint64_t time_ns, uint32_t event, uint64_t ip, uint64_t period)
{
    made.time_ns = time_ns;
    perf_add_sample(&made, (struct perf_sample){.ip = ip, .period = period, .event = event});
}

/* Two rings, drained one after the other, with a mapping replaced between the samples. */
static void tell_story(void)
{
    perf_add_event(&made, "cycles:P", (struct perf_event_attr){0});
    perf_add_event(&made, NULL, (struct perf_event_attr){.config = PERF_COUNT_HW_CACHE_MISSES});
    perf_set_text(&made, SPROF_FEATURE_HOSTNAME, "far");
    perf_add_comm(&made, "app");
    perf_add_mapping(&made, (struct perf_mapping){.path = "/no/one", 0x1000, 0x1000});
    add_sample(10, 0, 0x1010, 5);
    add_sample(30, 0, 0x1010, 7);
    perf_end_round(&made);
    add_sample(20, 1, 0x1020, 6);
    made.time_ns = 25;
    perf_add_mapping(&made, (struct perf_mapping){.path = "/no/two", 0x1000, 0x1000});
    perf_end_round(&made);
}

static const uint32_t attr_sizes[] = {64, 80, 112, 136, 200};
static const uint32_t compressions[] = {0, SPROF_PERF_COMPRESSED, SPROF_PERF_COMPRESSED2};

enum {
    FORMS = 2 * SPROF_COUNT_OF(compressions) * SPROF_COUNT_OF(attr_sizes)
};

static void choose_form(unsigned form)
{
    made.pipe_mode = form % 2;
    made.compression = compressions[form % SPROF_COUNT_OF(compressions)];
    made.attr_size = attr_sizes[form % SPROF_COUNT_OF(attr_sizes)];
}

START_TEST(every_form_tells_the_same_story)
{
    for (unsigned form = 0; form < FORMS; form++) {
        choose_form(form);
        tell_story();
        const struct transcript *read = import_made();
        ck_assert_str_eq(read->samples, STORY);
        ck_assert_str_eq(read->run.events[0].name, "cycles:P");
        ck_assert_str_eq(read->run.events[1].name, "cache-misses");
        ck_assert_str_eq(sprof_run_property(&read->run, SPROF_PROPERTY_HOST), "far");
        ck_assert_uint_eq(read->run.note_count, 0);
    }
}

START_TEST(a_killed_recorder_loses_no_sample)
{
    made.killed = true;
    tell_story();
    const struct transcript *read = import_made();
    ck_assert_str_eq(read->samples, STORY);
    assert_contains(read->run_text, "is unfinished");
}

START_TEST(payloads_and_unknown_records_are_stepped_over)
{
    static const uint8_t payload[600000] = {1};
    perf_add_words(&made, SPROF_PERF_AUXTRACE, 0, sizeof(payload), 0, 0, 0, 0);
    sprof_buffer_bytes(&made.data, payload, sizeof(payload));
    perf_add_words(&made, SPROF_PERF_TRACING_DATA, 0, 24);
    sprof_buffer_bytes(&made.data, payload, 24);
    perf_add_record(&made, SPROF_SIMPLEPERF_FIRST_RECORD, 2, NULL, 0);
    sprof_buffer_bytes(&made.data, payload, 2 << 16);
    perf_add_record(&made, 99, 0, "odd", 3);
    tell_story();
    const struct transcript *read = import_made();
    ck_assert_str_eq(read->samples, STORY);
    assert_contains(read->run_text, "of hardware trace (AUXTRACE) was skipped");
}

START_TEST(a_file_without_times_keeps_its_order)
{
    uint64_t fields = PERF_SAMPLE_IP | PERF_SAMPLE_TID | (_i ? PERF_SAMPLE_TIME : 0);
    perf_add_event(&made, NULL, (struct perf_event_attr){.sample_type = fields});
    perf_add_mapping(&made, (struct perf_mapping){.path = "/no/one", 0x1000, 0x1000});
    add_sample(1, 0, 0x1010, 0);
    perf_add_mapping(&made, (struct perf_mapping){.path = "/no/two", 0x1000, 0x1000});
    add_sample(2, 0, 0x1010, 0);
    const struct transcript *read = import_made();
    ck_assert_str_eq(stacks_of(read), "one+10 end=2\ntwo+10 end=2\n");
    ck_assert(read->run.tallies[SPROF_RUN_START_NS].known == _i);
}

START_TEST(a_sample_that_comes_too_late_still_counts)
{
    tell_story();
    perf_end_round(&made);
    add_sample(15, 0, 0x1010, 1);
    const struct transcript *read = import_made();
    assert_contains(read->samples, STORY "30 event=0 weight=1");
    assert_contains(read->run_text, "1 samples were too far out of order");
}

START_TEST(every_cut_is_noted_or_refused)
{
    tell_story();
    perf_write(&made, "whole");
    size_t size;
    const char *bytes = file_contents("whole", &size);
    uint64_t most = 0;
    for (size_t kept = sizeof(SPROF_PERF_MAGIC); kept < size; kept++) {
        put_file("cut", bytes, kept);
        struct transcript read = transcribe_file("cut");
        assert_contains(read.read ? read.run_text : read.error.message,
                        read.read ? "cut is cut short" : "cannot read cut: ");
        ck_assert_uint_ge(read.sample_count, most);
        most = read.sample_count;
        transcript_free(&read);
    }
    ck_assert_uint_eq(most, 3);
}

static const char *refusal_of(const char *path)
{
    struct transcript read = transcribe_file(path);
    ck_assert(!read.read);
    transcript_free(&read);
    return keep(strdup(read.error.message));
}

static const char *refusal_with_word(size_t offset, uint64_t word)
{
    tell_story();
    perf_write(&made, "bad");
    size_t size;
    char *bytes = file_contents("bad", &size);
    memcpy(bytes + offset, &word, sizeof(word));
    put_file("bad", bytes, size);
    return refusal_of("bad");
}

START_TEST(what_cannot_be_read_is_refused_by_name)
{
    put_text_file("swapped", SPROF_PERF_BIG_ENDIAN_MAGIC);
    assert_contains(refusal_of("swapped"), "big-endian");
    put_text_file("old", SPROF_PERF_VERSION_1_MAGIC);
    assert_contains(refusal_of("old"), "version 1");
    ck_assert_int_eq(mkdir("threads", S_IRWXU), 0);
    assert_contains(refusal_of("threads"), "Is a directory");
    tell_story();
    sprof_buffer_u64(&made.features[SPROF_FEATURE_DIR_FORMAT], 1);
    perf_write(&made, "threads/data");
    assert_contains(refusal_of("threads"), "directory form");
    assert_contains(refusal_of("threads/data"), "directory form");
}

START_TEST(hostile_sizes_are_refused)
{
    size_t first_id_size =
        sizeof(struct sprof_perf_header) + 3 * sizeof(uint64_t) + sizeof(struct perf_event_attr);
    assert_contains(refusal_with_word(offsetof(struct sprof_perf_header, attr_size), UINT64_MAX),
                    "header is damaged");
    assert_contains(refusal_with_word(first_id_size, UINT64_MAX), "more than 1048576 event ids");
    made.pipe_mode = true;
    struct perf_event_attr attr = {.size = sizeof(attr)};
    for (int i = 0; i <= SPROF_MAX_EVENTS; i++)
        perf_add_record(&made, SPROF_PERF_ATTR, 0, &attr, sizeof(attr));
    perf_write(&made, "many");
    assert_contains(refusal_of("many"), "more than 256 events");
}

START_TEST(seeded_corruption_never_crashes)
{
    choose_form(_i);
    tell_story();
    perf_write(&made, "whole");
    size_t size;
    const char *bytes = file_contents("whole", &size);
    ck_assert_uint_gt(import_corrupted(bytes, size, _i, 250), 0);
}

START_TEST(tracing_data_inside_its_record_is_stepped_over)
{
    const uint32_t body[1 + 16] = {64};
    perf_add_record(&made, SPROF_PERF_TRACING_DATA, 0, body, sizeof(body));
    tell_story();
    const struct transcript *read = import_made();
    ck_assert_str_eq(read->samples, STORY);
    ck_assert_uint_eq(read->run.note_count, 0);
}

START_TEST(off_cpu_sums_come_last_and_take_no_time)
{
    tell_story();
    add_sample(UINT64_MAX << 32, 1, 0x1010, 8);
    add_sample((UINT64_MAX << 32) + 1, 1, 0x1010, 9);
    const struct transcript *read = import_made();
    assert_contains(read->samples, STORY "30 event=1 weight=8");
    assert_contains(read->samples, "30 event=1 weight=9");
    ck_assert_uint_eq(read->run.tallies[SPROF_RUN_END_NS].value, 30);
    ck_assert_uint_eq(read->run.note_count, 0);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, every_form_tells_the_same_story);
    tcase_add_test(tests, a_killed_recorder_loses_no_sample);
    tcase_add_test(tests, payloads_and_unknown_records_are_stepped_over);
    tcase_add_loop_test(tests, a_file_without_times_keeps_its_order, 0, 2);
    tcase_add_test(tests, a_sample_that_comes_too_late_still_counts);
    tcase_add_test(tests, every_cut_is_noted_or_refused);
    tcase_add_test(tests, what_cannot_be_read_is_refused_by_name);
    tcase_add_test(tests, hostile_sizes_are_refused);
    tcase_add_loop_test(tests, seeded_corruption_never_crashes, 0, 4);
    tcase_add_test(tests, tracing_data_inside_its_record_is_stepped_over);
    tcase_add_test(tests, off_cpu_sums_come_last_and_take_no_time);
}
