#include "self_test/trial.h"

#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "self_test/workload.h"
#include "sprof/report.h"
#include "support/vec.h"

enum {
    SMALL_MEMORY = 1 << 20,
    MIN_LARGE_MEMORY = 64 << 20,
    MAX_LARGE_MEMORY = 512 << 20
};

static long large_memory_size(void)
{
    long wanted = 2 * sysconf(_SC_LEVEL3_CACHE_SIZE);
    return SPROF_MIN(SPROF_MAX(wanted, MIN_LARGE_MEMORY), MAX_LARGE_MEMORY);
}

static bool record_to_end(struct sprof_recorder *recorder, struct sprof_error *error)
{
    if (!sprof_recorder_start(recorder, error))
        return false;
    bool recorded = true;
    while (recorded && !sprof_recorder_progress(recorder).done)
        recorded = sprof_recorder_step(recorder, -1, error);
    recorded = recorded && sprof_recorder_finish(recorder, error);
    int status = 0;
    waitpid(sprof_recorder_command_pid(recorder), &status, 0);
    return recorded && (status == 0 || sprof_fail(error, "the workload did not run to its end"));
}

bool record_workload(struct sprof_record_options options, bool outgrows_caches,
                     struct sprof_error *error)
{
    char program[] = "/proc/self/exe";
    char subcommand[] = "doctor";
    char option[64];
    snprintf(option, sizeof(option), "--" WORKLOAD_OPTION "=%ld",
             outgrows_caches ? large_memory_size() : SMALL_MEMORY);
    char *const command[] = {program, subcommand, option, NULL};
    options.command = command;
    options.max_callers = SPROF_WHOLE_STACK;
    struct sprof_recorder *recorder = sprof_recorder_new(&options, error);
    bool recorded = recorder && record_to_end(recorder, error);
    sprof_recorder_free(recorder);
    return recorded;
}

json_t *report_workload(const char *path, const char *by, const char *focus,
                        struct sprof_error *error)
{
    const struct sprof_input input = {.paths = {&path, 1}, .focus = focus, .no_inline = true};
    const struct sprof_report_options options = {.format = "json", .by = by};
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    sprof_out_of_memory(error);
    bool reported = stream && sprof_report(&input, &options, stream, error);
    reported &= stream && fclose(stream) == 0;
    json_t *json = reported ? json_loads(text, 0, NULL) : NULL;
    free(text);
    return json;
}
