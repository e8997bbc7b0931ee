/* random_stacks OUT COUNT DEPTH: writes a recording of COUNT samples whose stacks all differ, as
 * those of a search do. Each is a path of DEPTH calls through two functions. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sprof/writer.h"
#include "support/clock.h"

enum {
    FUNCTION_SIZE = 0x100,
    THREAD_COUNT = 4,
    /* The recorder bounds its catalog likewise. */
    MAX_STACKS = 1 << 20,
    /* This many frames spell out the sample's number, and so no two stacks are the same. */
    NUMBER_BITS = 24
};

static uint32_t location_of(struct sprof_catalog *catalog, uint64_t function)
{
    static const char *const names[] = {"go_left", "go_right"};
    uint32_t module = sprof_catalog_add_module(
        catalog, &(struct sprof_module){.kind = SPROF_MODULE_JIT, .path = "search"});
    uint64_t start = (function + 1) * FUNCTION_SIZE;
    sprof_catalog_add_attachment(
        catalog, &(struct sprof_attachment){module, SPROF_ATTACH_SYMBOL, start, FUNCTION_SIZE,
                                            names[function], strlen(names[function])});
    return sprof_catalog_add_location(catalog, (struct sprof_location){start + 1, module, 0});
}

/* Each step is one to one on NUMBER_BITS bits. */
static uint64_t shuffle(uint64_t number)
{
    const uint64_t mask = (UINT64_C(1) << NUMBER_BITS) - 1;
    for (int round = 0; round < 3; round++) {
        number = (number * 0x9e3779 + 1) & mask;
        number ^= number >> NUMBER_BITS / 2;
    }
    return number;
}

static uint32_t stack_of(struct sprof_catalog *catalog, uint64_t number, unsigned long depth)
{
    const uint32_t locations[] = {location_of(catalog, 0), location_of(catalog, 1)};
    uint32_t stack = SPROF_STACK_WHOLE;
    uint64_t turns = number;
    for (unsigned long i = 0; i < depth; i++) {
        if (i % NUMBER_BITS == 0)
            turns = shuffle(number + i);
        stack = sprof_catalog_add_stack(
            catalog, (struct sprof_stack){stack, locations[turns >> i % NUMBER_BITS & 1]});
    }
    return stack;
}

static bool write_samples(struct sprof_writer *writer, struct sprof_catalog *catalog,
                          uint64_t count, unsigned long depth, struct sprof_error *error)
{
    for (uint64_t i = 0; i < count; i++) {
        if (sprof_catalog_count(catalog, SPROF_STACKS) > MAX_STACKS) {
            if (!sprof_writer_flush(writer, error))
                return false;
            sprof_catalog_reset(catalog);
        }
        struct sprof_thread thread = {1, (int32_t)(1 + i % THREAD_COUNT), "search", "search"};
        struct sprof_sample sample = {.time_ns = i * SPROF_NS_PER_MS,
                                      .weight = SPROF_NS_PER_MS,
                                      .thread = sprof_catalog_add_thread(catalog, &thread),
                                      .stack = stack_of(catalog, i, depth)};
        if (sample.stack == SPROF_NO_ID || sample.thread == SPROF_NO_ID)
            return sprof_out_of_memory(error);
        if (!sprof_writer_sink(writer).take(writer, &sample, error))
            return false;
    }
    return sprof_writer_finish(writer, error);
}

int main(int argc, char **argv)
{
    struct sprof_error error = {"usage: random_stacks OUT COUNT DEPTH"};
    struct sprof_catalog *catalog = sprof_catalog_new();
    struct sprof_run run = {0};
    const struct sprof_event clock = {
        .name = "cpu-clock", .period = SPROF_NS_PER_MS, .flags = SPROF_EVENT_IS_CLOCK};
    bool ok = argc == 4 && catalog && sprof_run_add_event(&run, &clock);
    struct sprof_writer *writer = ok ? sprof_writer_create(argv[1], catalog, &run, &error) : NULL;
    ok = writer && write_samples(writer, catalog, strtoull(argv[2], NULL, 10),
                                 strtoul(argv[3], NULL, 10), &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    sprof_writer_close(writer);
    sprof_run_clear(&run);
    sprof_catalog_free(catalog);
    return !ok;
}
