#include "store/replay.h"

#include <inttypes.h>

#include "store/chunk.h"
#include "store/run_items.h"
#include "store/sample_items.h"

struct replay {
    const char *name;
    struct sprof_run *run;
    struct sprof_chunk_reader chunks;
    struct sprof_dictionary dictionary;
    struct sprof_sample_decoder samples;

    uint64_t chunks_read;
    uint64_t next_sequence;
    uint64_t epoch;
    uint64_t samples_skipped;
    bool ended;
};

/* Ids only move forward within an epoch, so a lost chunk can never make one name other code. */
static bool get_position(struct sprof_cursor *body, struct replay *replay)
{
    uint64_t sequence = sprof_cursor_varint(body);
    uint64_t epoch = sprof_cursor_varint(body);
    uint64_t samples_before = sprof_cursor_varint(body);
    if (sequence < replay->next_sequence || sequence >= UINT32_MAX ||
        samples_before < replay->samples.seen)
        sprof_cursor_fail(body);
    replay->next_sequence = sequence + 1;
    replay->samples_skipped = samples_before - replay->samples.seen;
    if (epoch != replay->epoch)
        sprof_dictionary_clear(&replay->dictionary);
    replay->epoch = epoch;
    for (int kind = 0; kind < SPROF_ENTRY_KIND_COUNT; kind++) {
        /* A file without attributes need not count them. */
        if (kind == SPROF_ATTACHMENTS || (kind == SPROF_ATTRIBUTE_SETS && body->left == 0))
            continue;
        struct sprof_id_map *ids = &replay->dictionary.ids[kind];
        uint64_t first = sprof_cursor_varint(body);
        if (first < ids->next || first > UINT32_MAX)
            sprof_cursor_fail(body);
        else if (!sprof_id_map_skip_to(ids, first))
            return false;
    }
    return true;
}

static enum sprof_item_result get_item(struct sprof_item *item, struct replay *replay,
                                       struct sprof_error *error)
{
    switch (item->type) {
    case SPROF_ITEM_POSITION:
        return get_position(&item->body, replay) ? SPROF_ITEM_OK : SPROF_ITEM_NO_MEMORY;
    case SPROF_ITEM_TALLIES:
    case SPROF_ITEM_EVENT:
    case SPROF_ITEM_PROPERTY:
    case SPROF_ITEM_NOTE:
        return sprof_get_run_item(item, replay->run);
    case SPROF_ITEM_MODULE:
    case SPROF_ITEM_LOCATIONS:
    case SPROF_ITEM_STACKS:
    case SPROF_ITEM_THREAD:
    case SPROF_ITEM_EDGES:
    case SPROF_ITEM_ATTACHMENT:
    case SPROF_ITEM_ATTRIBUTES:
        return sprof_get_dictionary_item(item, &replay->dictionary);
    case SPROF_ITEM_SAMPLES:
        return sprof_get_samples(item, &replay->samples, error);
    case SPROF_ITEM_END:
        replay->ended = true;
        return SPROF_ITEM_OK;
    default:
        return item->must_understand ? SPROF_ITEM_TOO_NEW : SPROF_ITEM_OK;
    }
}

static bool get_chunk(struct sprof_cursor payload, struct replay *replay, struct sprof_error *error)
{
    for (bool first = true; payload.left > 0; first = false) {
        struct sprof_item item = sprof_get_item(&payload);
        if (first != (item.type == SPROF_ITEM_POSITION))
            sprof_cursor_fail(&item.body);
        enum sprof_item_result result =
            item.body.failed ? SPROF_ITEM_OK : get_item(&item, replay, error);
        if (result == SPROF_ITEM_SINK_FAILED)
            return false;
        if (result == SPROF_ITEM_NO_MEMORY)
            return sprof_out_of_memory(error);
        if (result == SPROF_ITEM_TOO_NEW)
            return sprof_fail(error, "%s holds data that needs a newer sprof", replay->name);
        if (item.body.failed)
            return sprof_fail(error,
                              "%s is damaged: chunk %" PRIu64
                              " is malformed, or passes a limit (%d frames, %d branches, %d "
                              "events, %d properties, names of %d KiB)",
                              replay->name, replay->chunks_read, SPROF_MAX_STACK_DEPTH,
                              SPROF_MAX_BRANCHES, SPROF_MAX_EVENTS, SPROF_MAX_PROPERTIES,
                              SPROF_MAX_STORED_NAME >> 10);
    }
    replay->chunks_read++;
    return true;
}

static bool get_chunks(struct replay *replay, struct sprof_error *error)
{
    while (!replay->ended) {
        struct sprof_cursor payload;
        enum sprof_chunk_result result = sprof_chunk_next(&replay->chunks, &payload);
        if (result == SPROF_CHUNK_NO_MORE)
            break;
        if (result == SPROF_CHUNK_NO_MEMORY)
            return sprof_out_of_memory(error);
        if (result == SPROF_CHUNK_TOO_LARGE)
            return sprof_fail(
                error,
                "%s is damaged: a chunk is over the limit of %d MiB, or expands more than %d times",
                replay->name, SPROF_MAX_CHUNK_SIZE >> 20, SPROF_MAX_CHUNK_EXPANSION);
        if (!get_chunk(payload, replay, error))
            return false;
    }
    if (ferror(replay->chunks.file))
        return sprof_fail(error, "cannot read %s: %m", replay->name);
    bool is_damaged = replay->chunks.damaged_bytes > 0;
    if (replay->chunks_read == 0)
        return sprof_fail(error, "%s is %s, and no sample in it can be read", replay->name,
                          is_damaged ? "damaged" : "cut short or still being written");
    return true;
}

static bool note_shortfalls(const struct replay *replay)
{
    struct sprof_run *run = replay->run;
    uint64_t lost = replay->samples_skipped + replay->samples.orphans;
    if (lost > 0)
        sprof_tally_add(&run->tallies[SPROF_RUN_DROPPED], lost);
    bool damaged = replay->chunks.damaged_bytes > 0 || replay->chunks_read < replay->next_sequence;
    run->is_partial = damaged || !replay->ended;
    if (damaged &&
        !sprof_run_note(run,
                        "%s is partly damaged: %" PRIu64 " bytes were skipped, and %" PRIu64
                        " samples are known to be lost",
                        replay->name, replay->chunks.damaged_bytes, lost))
        return false;
    if (!replay->ended)
        return sprof_run_note(run,
                              "%s is incomplete: it is still being written, or was cut short; "
                              "what it holds up to there is shown",
                              replay->name);
    return getc(replay->chunks.file) == EOF ||
           sprof_run_note(run,
                          "%s has data after its end, which was ignored; to merge recordings, "
                          "name each file",
                          replay->name);
}

bool sprof_replay(FILE *file, const char *name, const struct sprof_read_options *options,
                  struct sprof_catalog *catalog, struct sprof_run *run, struct sprof_sink sink,
                  struct sprof_error *error)
{
    uint32_t version;
    if (fread(&version, sizeof(version), 1, file) != 1)
        return sprof_fail(error, "%s is cut short: it ends within its header", name);
    if (version != SPROF_FORMAT_VERSION)
        return sprof_fail(error,
                          "%s is in format version %" PRIu32 ", and this sprof reads version %d: "
                          "it needs a newer sprof, or is damaged",
                          name, version, SPROF_FORMAT_VERSION);
    struct replay *replay = calloc(1, sizeof(*replay));
    if (!replay)
        return sprof_out_of_memory(error);
    replay->name = name;
    replay->run = run;
    replay->chunks.file = file;
    replay->dictionary.catalog = catalog;
    replay->dictionary.skips_callers = options->may_skip_callers;
    replay->samples.dictionary = &replay->dictionary;
    replay->samples.run = run;
    replay->samples.sink = sink;
    replay->samples.skips_histories = options->skips_histories;

    bool done =
        get_chunks(replay, error) && (note_shortfalls(replay) || sprof_out_of_memory(error));
    sprof_chunk_reader_free(&replay->chunks);
    sprof_dictionary_clear(&replay->dictionary);
    free(replay);
    return done;
}
