#include "store/random_recording.h"

#include <string.h>

#include "harness/random.h"
#include "harness/suite.h"
#include "sprof/writer.h"

enum {
    EVENTS = 3,
    MAX_DEPTH = 12,
    MAX_HISTORY = 8
};

struct author {
    uint64_t state;
    struct sprof_catalog *catalog;
    struct sprof_run run;
};

static uint32_t below(struct author *author, uint32_t limit)
{
    return (uint32_t)(next_random(&author->state) % limit);
}

/* Of any length, to reach every size of varint. */
static uint64_t any_number(struct author *author)
{
    uint32_t shift = below(author, 64);
    return next_random(&author->state) >> shift;
}

static uint32_t any_location(struct author *author)
{
    static const struct sprof_module modules[] = {
        {.kind = SPROF_MODULE_FILE,
         .path = "/opt/caf\xc3\xa9 app/server",
         .build_id = {3, {1, 2, 3}}},
        {.kind = SPROF_MODULE_FILE, .path = "/lib/plain.so", .file_size = 4096, .modified_ns = 77},
        {.kind = SPROF_MODULE_KERNEL, .path = "[kernel]", .generation = UINT64_MAX},
        {.kind = SPROF_MODULE_VDSO, .path = "[vdso]"},
    };
    struct sprof_location location = {
        .module = sprof_catalog_add_module(author->catalog, &modules[below(author, 4)])};
    location.offset = below(author, 8) ? below(author, 4) : any_number(author);
    location.is_return = below(author, 2);
    return sprof_catalog_add_location(author->catalog, location);
}

static void describe_run(struct author *author)
{
    for (unsigned i = 0; i < EVENTS; i++) {
        struct sprof_event event = {.name = (const char *[]){"cycles", "r00c4:u", "faults"}[i],
                                    .meaning = i ? "" : "core cycles",
                                    .type = i,
                                    .precise = i,
                                    .flags = 1U << i};
        event.config = any_number(author);
        event.period = any_number(author);
        event.frequency = any_number(author);
        event.branch_filter = any_number(author);
        ck_assert(sprof_run_add_event(&author->run, &event));
    }
    ck_assert(sprof_run_set_property(&author->run, SPROF_PROPERTY_COMMAND, "./server --name \xe9"));
}

static void change_run(struct author *author)
{
    struct sprof_tally *tally = &author->run.tallies[below(author, 4)];
    sprof_tally_set(tally, any_number(author));
    tally = author->run.events[below(author, EVENTS)].tallies;
    tally += below(author, 5);
    sprof_tally_set(tally, any_number(author));
    ck_assert(sprof_run_note(&author->run, "notice %u", below(author, 3)));
}

static void attach_facts(struct author *author)
{
    uint32_t kernel = sprof_catalog_add_module(author->catalog,
                                               &(struct sprof_module){.kind = SPROF_MODULE_KERNEL,
                                                                      .path = "[kernel]",
                                                                      .generation = UINT64_MAX});
    uint32_t vdso = sprof_catalog_add_module(
        author->catalog, &(struct sprof_module){.kind = SPROF_MODULE_VDSO, .path = "[vdso]"});
    const struct sprof_attachment attachments[] = {
        {kernel, SPROF_ATTACH_SYMBOL, 0xffffffff81000000, 64, "schedule", 8},
        {vdso, SPROF_ATTACH_IMAGE, 0, 0, "\177ELF\0\1", 6},
        {vdso, SPROF_ATTACH_BUILD_ID, 0, 0, "\7\10", 2},
        {vdso, SPROF_ATTACH_CONTENT_HASH, 0, 0, "0123456789abcdef", SPROF_CONTENT_HASH_SIZE},
    };
    for (size_t i = 0; i < sizeof(attachments) / sizeof(*attachments); i++)
        ck_assert_uint_ne(sprof_catalog_add_attachment(author->catalog, &attachments[i]),
                          SPROF_NO_ID);
}

static void make_sample(struct author *author, struct sprof_sample *sample,
                        struct sprof_branch *branches)
{
    sample->time_ns += 1 + below(author, 1000000);
    sample->weight = any_number(author);
    sample->event = below(author, EVENTS);
    sample->cpu = below(author, 4) - 1;
    sample->exact_ip = below(author, 2);
    int32_t tid = (int32_t)below(author, 4) - 1;
    sample->thread = sprof_catalog_add_thread(
        author->catalog, &(struct sprof_thread){7, tid, tid ? "worker" : "", "server"});
    sample->stack = below(author, SPROF_STACK_CUT_DAMAGE);
    for (uint32_t depth = 1 + below(author, MAX_DEPTH); depth > 0; depth--)
        sample->stack = sprof_catalog_add_stack(
            author->catalog, (struct sprof_stack){sample->stack, any_location(author)});
    struct sprof_attributes attributes = {0};
    if (below(author, 2)) {
        uint32_t module = sprof_catalog_location(author->catalog, any_location(author))->module;
        attributes.values[SPROF_ATTRIBUTE_STATE] = below(author, SPROF_STATE_COUNT);
        attributes.values[SPROF_ATTRIBUTE_DATA_MODULE] = below(author, 2) ? module + 1 : 0;
        attributes.values[SPROF_ATTRIBUTE_DATA_ADDRESS] = any_number(author);
        attributes.values[SPROF_ATTRIBUTE_DATA_KIND] = below(author, SPROF_DATA_KIND_COUNT);
        attributes.values[SPROF_ATTRIBUTE_LEVEL] = below(author, SPROF_LEVEL_COUNT);
        sample->data.elf_addr = any_number(author);
        sample->data.scrambled_addr = any_number(author);
        sample->data.latency = any_number(author);
    }
    sample->attributes = sprof_catalog_add_attributes(author->catalog, &attributes);
    sample->branches = branches;
    sample->branch_count = below(author, 3) ? 0 : below(author, MAX_HISTORY);
    for (uint32_t i = 0; i < sample->branch_count; i++) {
        struct sprof_edge edge = {.from = any_location(author)};
        edge.to = any_location(author);
        uint64_t bits = next_random(&author->state);
        branches[i] =
            (struct sprof_branch){sprof_catalog_add_edge(author->catalog, edge), (uint16_t)bits,
                                  (uint8_t)(bits >> 16), (uint8_t)(bits >> 24)};
    }
}

struct transcript write_random_recording(const char *path, uint64_t seed, unsigned sample_count)
{
    struct author author = {.state = seed, .catalog = sprof_catalog_new()};
    struct transcript expected = {.sample_count = sample_count};
    describe_run(&author);
    struct sprof_writer *writer =
        sprof_writer_create(path, author.catalog, &author.run, &expected.error);
    ck_assert_msg(writer != NULL, "%s", expected.error.message);
    struct sprof_sink sink = sprof_writer_sink(writer);

    size_t size;
    FILE *out = open_memstream(&expected.samples, &size);
    struct sprof_sample sample = {0};
    struct sprof_branch branches[MAX_HISTORY];
    for (unsigned i = 1; i <= sample_count; i++) {
        make_sample(&author, &sample, branches);
        transcribe_sample(out, author.catalog, &sample);
        ck_assert(sink.take(sink.context, &sample, &expected.error));
        if (i % 10 == 0) {
            change_run(&author);
            ck_assert(sprof_writer_flush(writer, &expected.error));
        }
        if (i % 30 == 0)
            sprof_catalog_reset(author.catalog);
    }
    fclose(out);
    attach_facts(&author);
    ck_assert(sprof_writer_finish(writer, &expected.error));
    sprof_writer_close(writer);

    out = open_memstream(&expected.run_text, &size);
    transcribe_run(out, &author.run);
    fclose(out);
    sprof_run_clear(&author.run);
    sprof_catalog_free(author.catalog);
    return expected;
}
