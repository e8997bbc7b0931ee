#include <sys/stat.h>
#include <unistd.h>

#include "harness/files.h"
#include "harness/program.h"
#include "harness/suite.h"
#include "sprof/writer.h"
#include "store/random_recording.h"

#define FIXTURES SPROF_SOURCE_DIR "/tests/store/fixtures/"

START_TEST(what_is_written_is_read)
{
    struct transcript expected = write_random_recording("a.data", _i, 7 + 23 * _i);
    struct transcript got = transcribe_file("a.data");
    ck_assert_msg(got.read, "%s", got.error.message);
    ck_assert(strcmp(got.samples, expected.samples) == 0);
    ck_assert_str_eq(got.run_text, expected.run_text);
    transcript_free(&got);
    transcript_free(&expected);
}

static const struct sprof_module *module_named(const struct sprof_catalog *catalog,
                                               const char *name)
{
    for (uint32_t id = 0; id < sprof_catalog_count(catalog, SPROF_MODULES); id++)
        if (strcmp(sprof_module_name(sprof_catalog_module(catalog, id)), name) == 0)
            return sprof_catalog_module(catalog, id);
    ck_abort_msg("no module %s", name);
    return NULL;
}

START_TEST(version_1_opens_whole)
{
    struct transcript got = transcribe_file(FIXTURES "v1.data");
    ck_assert_msg(got.read, "%s", got.error.message);
    ck_assert(strcmp(got.samples, file_contents(FIXTURES "v1.samples.txt", NULL)) == 0);
    ck_assert_str_eq(got.run_text, file_contents(FIXTURES "v1.run.txt", NULL));

    ck_assert_mem_eq(&module_named(got.catalog, "server")->build_id, "\3\1\2\3", 4);
    ck_assert_uint_eq(module_named(got.catalog, "plain.so")->file_size, 4096);
    ck_assert_uint_eq(module_named(got.catalog, "plain.so")->modified_ns, 77);
    ck_assert_uint_eq(module_named(got.catalog, "[kernel]")->generation, UINT64_MAX);
    const struct sprof_module *vdso = module_named(got.catalog, "[vdso]");
    ck_assert_uint_eq(vdso->image_size, 6);
    ck_assert_mem_eq(vdso->image, "\177ELF\0\1", 6);
    ck_assert_mem_eq(&vdso->build_id, "\2\7\10", 3);
    ck_assert_mem_eq(vdso->content_hash, "0123456789abcdef", SPROF_CONTENT_HASH_SIZE);
    const struct sprof_attachment *symbol = sprof_catalog_attachment(got.catalog, 0);
    ck_assert_str_eq(symbol->bytes, "schedule");
    ck_assert(symbol->start == 0xffffffff81000000 && symbol->length == 64);
    transcript_free(&got);
}

/* Large enough for the dictionary and the samples each to take several chunks, and so repetitive
 * that those need padding. */
START_TEST(a_large_recording_spans_chunks)
{
    enum {
        COUNT = 400000
    };
    struct sprof_catalog *catalog = sprof_catalog_new();
    struct sprof_run run = {0};
    struct sprof_error error;
    ck_assert(sprof_run_add_event(&run, &(struct sprof_event){.name = "cycles"}));
    uint32_t module = sprof_catalog_add_module(catalog, &(struct sprof_module){.path = "m"});
    uint32_t last = 0;
    for (uint64_t i = 0; i < COUNT; i++)
        last = sprof_catalog_add_location(catalog, (struct sprof_location){i << 8, module, 0});
    struct sprof_sample sample = {
        .thread = sprof_catalog_add_thread(catalog, &(struct sprof_thread){1, 1, "", ""}),
        .stack = sprof_catalog_add_stack(catalog, (struct sprof_stack){0, last})};
    struct sprof_writer *writer = sprof_writer_create("a.data", catalog, &run, &error);
    struct sprof_sink sink = sprof_writer_sink(writer);
    bool taken = true;
    for (int i = 0; i < COUNT; i++)
        taken &= sink.take(sink.context, &sample, &error);
    ck_assert(taken && sprof_writer_finish(writer, &error));
    sprof_writer_close(writer);

    struct transcript got = transcribe_file("a.data");
    ck_assert_msg(got.read, "%s", got.error.message);
    ck_assert_uint_eq(got.sample_count, COUNT);
    ck_assert_uint_eq(got.run.note_count, 0);
    ck_assert_ptr_nonnull(strstr(got.samples, "| m+61a7f00 end=0\n"));
    transcript_free(&got);
    sprof_run_clear(&run);
    sprof_catalog_free(catalog);
}

START_TEST(an_old_file_is_kept_and_a_refusal_displaces_nothing)
{
    put_text_file("a.data", "SPROFREC\1 old");
    put_text_file("a.data.old", "SPROFREC\1 older");
    struct sprof_catalog *catalog = sprof_catalog_new();
    struct sprof_run run = {0};
    struct sprof_error error;
    sprof_writer_discard(sprof_writer_create("a.data", catalog, &run, &error));
    ck_assert_str_eq(run_ok(ARGV("sh", "-c", "cat a.data*")).out, "SPROFREC\1 oldSPROFREC\1 older");

    struct sprof_writer *writer = sprof_writer_create("a.data", catalog, &run, &error);
    ck_assert(sprof_writer_finish(writer, &error));
    sprof_writer_close(writer);
    ck_assert_str_eq(file_contents("a.data.old", NULL), "SPROFREC\1 old");
    struct stat status;
    ck_assert_int_eq(stat("a.data", &status), 0);
    ck_assert_int_eq(status.st_mode & 0777, 0600);
    sprof_catalog_free(catalog);
}

/* A pack that is interrupted relies on this. */
START_TEST(chunks_that_fill_up_do_not_put_the_file_in_place)
{
    struct sprof_catalog *catalog = sprof_catalog_new();
    struct sprof_run run = {0};
    struct sprof_error error;
    struct sprof_writer *writer = sprof_writer_create("a.data", catalog, &run, &error);
    bool taken = true;
    for (uint64_t i = 0; i < 1 << 20; i++) {
        struct sprof_sample sample = {.time_ns = i * i, .weight = i};
        taken = taken && sprof_writer_sink(writer).take(writer, &sample, &error);
    }
    ck_assert(taken);
    ck_assert_str_eq(run_ok(ARGV("ls", "-A")).out, "");
    sprof_writer_close(writer);
    ck_assert_str_eq(run_ok(ARGV("ls", "-A")).out, "a.data\n");
    sprof_catalog_free(catalog);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, what_is_written_is_read, 0, 12);
    tcase_add_test(tests, version_1_opens_whole);
    tcase_add_test(tests, a_large_recording_spans_chunks);
    tcase_add_test(tests, chunks_that_fill_up_do_not_put_the_file_in_place);
    tcase_add_test(tests, an_old_file_is_kept_and_a_refusal_displaces_nothing);
}
