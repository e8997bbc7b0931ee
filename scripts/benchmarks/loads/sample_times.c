/* sample_times FILE: prints the time of each sample in a recording, in ns. */
#include <stdio.h>

#include "sprof/reader.h"

static bool print(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    (void)context, (void)error;
    printf("%llu\n", (unsigned long long)sample->time_ns);
    return true;
}

int main(int argc, char **argv)
{
    struct sprof_error error = {"usage: sample_times FILE"};
    struct sprof_catalog *catalog = sprof_catalog_new();
    struct sprof_run run = {0};
    bool ok = argc == 2 && catalog &&
              sprof_read(argv[1], NULL, catalog, &run, (struct sprof_sink){NULL, print}, &error);
    if (!ok)
        fprintf(stderr, "%s\n", error.message);
    sprof_run_clear(&run);
    sprof_catalog_free(catalog);
    return !ok;
}
