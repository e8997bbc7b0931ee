/* Recordings, from their bytes to each output. Checksums and compression would stop almost every
 * mutation, so the input is bare items, which are sealed into chunks here. */
#include "analysis/synthetic.h"
#include "fuzz/library.h"
#include "fuzz/outputs.h"
#include "fuzz/target.h"
#include "harness/files.h"
#include "sprof/pack.h"
#include "store/chunk.h"
#include "store/item.h"
#include "store/random_recording.h"

/* Up to the next position item, with which every chunk starts. */
static size_t chunk_size(struct sprof_cursor items)
{
    size_t size = items.left;
    for (sprof_get_item(&items); items.left > 0;) {
        size_t left = items.left;
        if (sprof_get_item(&items).type == SPROF_ITEM_POSITION)
            return size - left;
    }
    return size;
}

static void seal(struct sprof_cursor items, struct sprof_buffer *file)
{
    static ZSTD_CCtx *compressor;
    if (!compressor)
        compressor = ZSTD_createCCtx();
    sprof_buffer_bytes(file, SPROF_FILE_MAGIC, SPROF_MAGIC_SIZE);
    sprof_buffer_u32(file, SPROF_FORMAT_VERSION);
    while (items.left > 0) {
        size_t size = chunk_size(items);
        struct sprof_buffer payload = {0};
        sprof_buffer_bytes(&payload, sprof_cursor_bytes(&items, size), size);
        promise(sprof_chunk_seal(compressor, &payload, file));
        sprof_buffer_free(&payload);
    }
}

static bool run(const uint8_t *data, size_t size)
{
    if (size < CHOICE_SIZE + SPROF_MAGIC_SIZE)
        return false;
    struct sprof_cursor content = sprof_cursor_over(data + CHOICE_SIZE, size - CHOICE_SIZE);
    struct sprof_buffer file = {0};
    if (memcmp(content.at, SPROF_FILE_MAGIC, SPROF_MAGIC_SIZE) == 0)
        sprof_buffer_bytes(&file, content.at, content.left);
    else
        seal(content, &file);
    write_input_file(file.bytes.items, file.bytes.count);
    sprof_buffer_free(&file);
    return make_chosen_output(data);
}

static void add_unsealed(const char *path, unsigned choices)
{
    struct sprof_chunk_reader reader = {.file = fopen(path, "rbe")};
    struct sprof_buffer items = {0};
    for (struct sprof_cursor payload; sprof_chunk_next(&reader, &payload) == SPROF_CHUNK_READ;)
        sprof_buffer_bytes(&items, payload.at, payload.left);
    add_seed_with_choices(items.bytes.items, items.bytes.count, choices);
    sprof_buffer_free(&items);
    ck_assert_int_eq(fclose(reader.file), 0);
    sprof_chunk_reader_free(&reader);
}

static uint32_t location_in_library(struct sprof_catalog *catalog, uint64_t offset)
{
    struct sprof_module module = {.kind = SPROF_MODULE_FILE, .path = SMALL_LIBRARY};
    return sprof_catalog_add_location(
        catalog, (struct sprof_location){offset, sprof_catalog_add_module(catalog, &module), 0});
}

static void record_library(const char *path)
{
    build_small_library("-gdwarf-5", NULL);
    GElf_Shdr text = small_library_section(".text");
    struct synthetic *recording = synthetic_start(path);
    struct sprof_catalog *catalog = recording->catalog;
    synthetic_add(recording, "main|_ZN1a5innerEv|libc.so!?", 2);
    recording->run.events[0].branch_filter = 1;
    struct sprof_branch branches[3];
    recording->next.branches = branches;
    recording->next.branch_count = SPROF_COUNT_OF(branches);
    for (uint64_t at = text.sh_offset; at + 24 < text.sh_offset + text.sh_size; at += 23) {
        for (size_t i = 0; i < SPROF_COUNT_OF(branches); i++) {
            struct sprof_edge edge = {location_in_library(catalog, at + 20 - 8 * i),
                                      location_in_library(catalog, at + 22 - 8 * i)};
            branches[i] = (struct sprof_branch){sprof_catalog_add_edge(catalog, edge), 3, i, 0};
        }
        synthetic_add_location(
            recording, *sprof_catalog_location(catalog, location_in_library(catalog, at + 23)), 1);
    }
    synthetic_finish(recording);
}

static void make_seeds(void)
{
    struct transcript random = write_random_recording("random", 1, 35);
    keep(random.samples);
    keep(random.run_text);
    add_unsealed("random", 8);
    size_t size;
    const char *sealed = file_contents("random", &size);
    add_seed_with_choices(sealed, size, 1);

    record_library("library");
    struct sprof_pack_options options = {.path = "library.packed"};
    struct sprof_error error;
    ck_assert_msg(sprof_pack(&INPUT(.paths = STRINGS("library")), &options, &error), "%s",
                  error.message);
    add_unsealed(options.path, 48);
}

const struct fuzz_target fuzz_recording = {"recording", make_seeds, run, 600};
