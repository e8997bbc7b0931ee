/* Damage to what was packed costs names, with a note, and nothing worse. */
#include "harness/random.h"
#include "resolve/fixture.h"
#include "sprof/reader.h"

#define PACKED (SPROF_SOURCE_DIR "/tests/store/fixtures/v1-packed.data")

static bool ignore_sample(void *context, const struct sprof_sample *sample,
                          struct sprof_error *error)
{
    (void)context;
    (void)sample;
    (void)error;
    return true;
}

static struct sprof_attachment first_packed_code(void)
{
    struct sprof_catalog *catalog = keep(sprof_catalog_new());
    struct sprof_run run = {0};
    struct sprof_error error;
    ck_assert(
        sprof_read(PACKED, NULL, catalog, &run, (struct sprof_sink){NULL, ignore_sample}, &error));
    sprof_run_clear(&run);
    uint32_t id = 0;
    while (sprof_catalog_attachment(catalog, id)->kind != SPROF_ATTACH_PACKED_CODE)
        ck_assert_uint_lt(++id, sprof_catalog_count(catalog, SPROF_ATTACHMENTS));
    return *sprof_catalog_attachment(catalog, id);
}

static struct fixture fixture_with(struct sprof_attachment code)
{
    struct fixture fixture =
        fixture_for((struct sprof_module){.kind = SPROF_MODULE_FILE, .path = "/no such/app"}, NULL);
    code.module = 0;
    fixture_attach(fixture, code);
    return fixture;
}

START_TEST(code_that_is_cut_short_is_unnamed_and_noted)
{
    struct sprof_attachment code = first_packed_code();
    ck_assert(place_at(fixture_with(code), code.start, false)->frames[0].function->is_named);
    while (code.size-- > 0) {
        struct fixture fixture = fixture_with(code);
        ck_assert(!place_at(fixture, code.start, false)->frames[0].function->is_named);
        assert_contains(note_of(fixture), "corrupt");
    }
}

START_TEST(any_changed_byte_still_gives_a_place)
{
    const struct sprof_attachment whole = first_packed_code();
    uint8_t *bytes = keep(malloc(whole.size));
    uint64_t seed = 1;
    for (size_t i = 0; i < whole.size; i++) {
        struct sprof_attachment code = whole;
        code.bytes = memcpy(bytes, whole.bytes, whole.size);
        bytes[i] = (uint8_t)next_random(&seed);
        uint64_t last = code.start + code.length - 1;
        ck_assert_ptr_nonnull(place_at(fixture_with(code), last, false)->frames[0].function->name);
    }
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, code_that_is_cut_short_is_unnamed_and_noted);
    tcase_add_test(tests, any_changed_byte_still_gives_a_place);
}
