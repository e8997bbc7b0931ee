#include <sys/stat.h>

#include "harness/files.h"
#include "harness/program.h"
#include "harness/random.h"
#include "harness/suite.h"
#include "store/chunk.h"
#include "store/item.h"
#include "store/random_recording.h"

enum {
    SAMPLES = 95,
    FILE_HEADER_SIZE = 12
};

START_TEST(a_cut_file_gives_a_prefix_and_says_so)
{
    struct transcript expected = write_random_recording("whole.data", 1, SAMPLES);
    size_t size;
    const char *bytes = file_contents("whole.data", &size);
    uint64_t most = 0;
    for (size_t length = 1; length < size; length += 61) {
        put_file("cut.data", bytes, length);
        struct transcript got = transcribe_file("cut.data");
        ck_assert(strncmp(got.samples, expected.samples, strlen(got.samples)) == 0);
        assert_contains(got.read ? got.run_text : got.error.message, "cut short");
        ck_assert_uint_ge(got.sample_count, most);
        most = got.sample_count;
        transcript_free(&got);
    }
    ck_assert_uint_eq(most, 90);
    transcript_free(&expected);
}

/* A stack that lost its callers must still start with the true frames. */
static void assert_no_frame_is_wrong(char *samples, const char *truth)
{
    static const char damaged_end[] = "end=9";
    for (char *line; (line = strsep(&samples, "\n")) != NULL && *line;) {
        char *stack = strchr(line, '|');
        line[strcspn(line, " ") + 1] = '\0';
        const char *true_line = strstr(truth, line);
        ck_assert_ptr_nonnull(true_line);
        char *end = strstr(stack, damaged_end);
        size_t length = end ? (size_t)(end - stack) : strlen(stack);
        ck_assert_msg(strncmp(stack, strchr(true_line, '|'), length) == 0, "%s", stack);
    }
}

START_TEST(damage_loses_samples_but_never_misnames_one)
{
    uint64_t seed = _i;
    struct transcript expected = write_random_recording("a.data", seed, SAMPLES);
    size_t size;
    char *bytes = file_contents("a.data", &size);
    /* The last chunk is spared, since only it can tell how many samples there were. */
    bytes[FILE_HEADER_SIZE + next_random(&seed) % (size * 3 / 4)] ^= 0x10;
    put_file("a.data", bytes, size);

    struct transcript got = transcribe_file("a.data");
    ck_assert_msg(got.read, "%s", got.error.message);
    assert_contains(got.run_text, "partly damaged");
    ck_assert_uint_eq(got.sample_count + got.run.tallies[SPROF_RUN_DROPPED].value, SAMPLES);
    ck_assert_uint_ge(got.sample_count, SAMPLES - 30);
    assert_no_frame_is_wrong(got.samples, expected.samples);
    transcript_free(&got);
    transcript_free(&expected);
}

static void assert_refused(const char *path, const char *cause)
{
    struct transcript got = transcribe_file(path);
    ck_assert(!got.read);
    assert_contains(got.error.message, path);
    assert_contains(got.error.message, cause);
    transcript_free(&got);
}

START_TEST(other_files_are_refused_by_cause)
{
    assert_refused("missing", "No such file");
    put_text_file("empty", "");
    assert_refused("empty", "is empty");
    put_text_file("text", "hello, world\n");
    assert_refused("text", "not an sprof recording");
    put_file("future", SPROF_FILE_MAGIC "\143\0\0\0", FILE_HEADER_SIZE);
    assert_refused("future", "version 99");
    ck_assert_int_eq(mkdir("folder", 0700), 0);
    assert_refused("folder", "Is a directory");
}

/* One chunk: a position, `items`, and the end. */
static void put_recording(const char *path, const char *items, size_t size)
{
    struct sprof_buffer payload = {0};
    struct sprof_buffer file = {0};
    sprof_buffer_bytes(&payload, "\2\10\0\0\0\0\0\40\0\0", 10);
    sprof_buffer_bytes(&payload, items, size);
    sprof_put_item(&payload, SPROF_ITEM_END, &(struct sprof_buffer){0});
    sprof_buffer_bytes(&file, SPROF_FILE_MAGIC "\1\0\0\0", FILE_HEADER_SIZE);
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    ck_assert(sprof_chunk_seal(compressor, &payload, &file));
    put_file(path, file.bytes.items, file.bytes.count);
    ZSTD_freeCCtx(compressor);
    sprof_buffer_free(&payload);
    sprof_buffer_free(&file);
}

START_TEST(new_items_are_skipped_unless_they_must_be_understood)
{
    put_recording("optional", "\176\2hi", 4);
    struct transcript got = transcribe_file("optional");
    ck_assert_msg(got.read && got.run.note_count == 0, "%s", got.error.message);
    transcript_free(&got);
    put_recording("required", "\177\2hi", 4);
    assert_refused("required", "newer sprof");
}

START_TEST(a_reference_to_nothing_is_refused)
{
    const char location[] = {SPROF_ITEM_LOCATIONS << 1, 2, 5 << 1, 0};
    put_recording("dangling", location, sizeof(location));
    assert_refused("dangling", "malformed");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_cut_file_gives_a_prefix_and_says_so);
    tcase_add_loop_test(tests, damage_loses_samples_but_never_misnames_one, 0, 25);
    tcase_add_test(tests, other_files_are_refused_by_cause);
    tcase_add_test(tests, new_items_are_skipped_unless_they_must_be_understood);
    tcase_add_test(tests, a_reference_to_nothing_is_refused);
}
