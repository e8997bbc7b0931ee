/* repeat IN OUT COUNT: writes a recording of COUNT samples, by repeating those of another. */
#include <stdio.h>

#include "sprof/reader.h"
#include "sprof/writer.h"
#include "support/vec.h"

static SPROF_VEC(struct sprof_sample) samples;

static bool keep(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    (void)context;
    return sprof_vec_push(&samples, *sample) || sprof_out_of_memory(error);
}

int main(int argc, char **argv)
{
    struct sprof_error error = {"usage: repeat IN OUT COUNT, with samples in IN"};
    struct sprof_catalog *catalog = sprof_catalog_new();
    struct sprof_run run = {0};
    const struct sprof_read_options options = {.skips_histories = true};
    bool ok =
        argc == 4 && catalog &&
        sprof_read(argv[1], &options, catalog, &run, (struct sprof_sink){NULL, keep}, &error) &&
        samples.count > 0;
    struct sprof_writer *writer = ok ? sprof_writer_create(argv[2], catalog, &run, &error) : NULL;
    ok = writer != NULL;
    for (uint64_t i = 0, count = ok ? strtoull(argv[3], NULL, 10) : 0; ok && i < count; i++) {
        struct sprof_sample sample = samples.items[i % samples.count];
        sample.time_ns += i / samples.count *
                          (samples.items[samples.count - 1].time_ns - samples.items[0].time_ns);
        ok = sprof_writer_sink(writer).take(writer, &sample, &error);
    }
    ok = ok && sprof_writer_finish(writer, &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    sprof_writer_close(writer);
    sprof_run_clear(&run);
    sprof_catalog_free(catalog);
    return !ok;
}
