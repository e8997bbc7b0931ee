/* Records a command and names the instruction where most samples landed: hottest COMMAND [ARG...]
 */
#include <sprof/reader.h>
#include <sprof/recorder.h>
#include <sprof/resolver.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#define RECORDING "hottest.data"

static bool record(char **command, struct sprof_error *error)
{
    const struct sprof_record_options options = {
        .output = RECORDING, .command = command, .frequency = SPROF_DEFAULT_FREQUENCY};
    struct sprof_recorder *recorder = sprof_recorder_new(&options, error);
    if (!recorder)
        return false;
    bool ok = sprof_recorder_start(recorder, error);
    while (ok && !sprof_recorder_progress(recorder).done)
        ok = sprof_recorder_step(recorder, -1, error);
    ok = ok && sprof_recorder_finish(recorder, error);
    pid_t child = sprof_recorder_command_pid(recorder);
    sprof_recorder_free(recorder);
    waitpid(child, NULL, 0);
    return ok;
}

struct hits {
    struct sprof_catalog *catalog;
    unsigned *by_location;
    size_t size;
    uint32_t hottest;
};

static bool count_sample(void *context, const struct sprof_sample *sample,
                         struct sprof_error *error)
{
    struct hits *hits = context;
    uint32_t location = sprof_catalog_stack(hits->catalog, sample->stack)->location;
    if (location >= hits->size) {
        size_t size = 2 * (size_t)location + 1;
        unsigned *grown = realloc(hits->by_location, size * sizeof(*grown));
        if (!grown)
            return sprof_out_of_memory(error);
        memset(grown + hits->size, 0, (size - hits->size) * sizeof(*grown));
        hits->by_location = grown;
        hits->size = size;
    }
    if (++hits->by_location[location] > hits->by_location[hits->hottest])
        hits->hottest = location;
    return true;
}

static bool print_hottest(const struct hits *hits, struct sprof_error *error)
{
    if (hits->size == 0)
        return sprof_fail(error, "there are no samples");
    struct sprof_resolver *resolver = sprof_resolver_new(hits->catalog, NULL);
    if (!resolver)
        return sprof_out_of_memory(error);
    bool ok = sprof_resolver_update(resolver, error);
    if (ok) {
        const struct sprof_frame *frame = sprof_resolver_place(resolver, hits->hottest)->frames;
        printf("%s at %s:%u\n", frame->function->name, frame->file ? frame->file : "?",
               frame->line);
    }
    sprof_resolver_free(resolver);
    return ok;
}

int main(int argc, char **argv)
{
    struct sprof_error error = {"give a command"};
    struct sprof_run run = {0};
    struct hits hits = {.catalog = sprof_catalog_new()};
    bool ok = argc > 1 && (hits.catalog || sprof_out_of_memory(&error)) &&
              record(argv + 1, &error) &&
              sprof_read(RECORDING, NULL, hits.catalog, &run,
                         (struct sprof_sink){&hits, count_sample}, &error) &&
              print_hottest(&hits, &error);
    if (!ok)
        fprintf(stderr, "hottest: %s\n", error.message);
    free(hits.by_location);
    sprof_run_clear(&run);
    sprof_catalog_free(hits.catalog);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
