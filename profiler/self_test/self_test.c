#include "self_test/self_test.h"

#include <jansson.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "message.h"
#include "self_test/workload.h"
#include "sprof/machine.h"
#include "sprof/recorder.h"
#include "sprof/report.h"
#include "support/temporary.h"
#include "support/vec.h"

enum {
    MIN_SAMPLES = 50,
    MIN_PERCENT_WITH_CALLER = 95,
    SMALL_MEMORY = 1 << 20,
    MIN_LARGE_MEMORY = 64 << 20,
    MAX_LARGE_MEMORY = 512 << 20
};

static const struct check {
    const char *title;
    const char *event;
    enum hot_spot spot;
    double least_percent;
    double most_percent;
} checks[] = {
    {"cpu-clock", "cpu-clock:u", HOT_COMPUTE, 50, 70},
    {"cycles", "cycles:u", HOT_COMPUTE, 50, 70},
    {"cache-misses", "cache-misses/period=1009/u", HOT_CACHE, 80, 100},
    {"branch-misses", "branch-misses/period=10007/u", HOT_BRANCH, 80, 100},
};

enum verdict {
    PASS,
    FAIL,
    UNAVAILABLE,
    VERDICT_COUNT
};

/* Only the test of cache misses needs memory that outgrows the caches. */
static long memory_size(const struct check *check)
{
    long wanted = 2 * sysconf(_SC_LEVEL3_CACHE_SIZE);
    return check->spot == HOT_CACHE
               ? SPROF_MIN(SPROF_MAX(wanted, MIN_LARGE_MEMORY), MAX_LARGE_MEMORY)
               : SMALL_MEMORY;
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

static bool record(const struct check *check, const char *path, struct sprof_error *error)
{
    char program[] = "/proc/self/exe";
    char subcommand[] = "doctor";
    char option[64];
    snprintf(option, sizeof(option), "--" WORKLOAD_OPTION "=%ld", memory_size(check));
    char *const command[] = {program, subcommand, option, NULL};
    const struct sprof_record_options options = {.output = path,
                                                 .command = command,
                                                 .event_lists = &check->event,
                                                 .event_list_count = 1,
                                                 .max_callers = SPROF_WHOLE_STACK};
    struct sprof_recorder *recorder = sprof_recorder_new(&options, error);
    bool recorded = recorder && record_to_end(recorder, error);
    sprof_recorder_free(recorder);
    return recorded;
}

static json_t *report(const char *path, struct sprof_error *error)
{
    const struct sprof_input input = {.paths = {&path, 1}, .no_inline = true};
    const struct sprof_report_options options = {.format = "json", .by = "function"};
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

static double figure(const json_t *json, const struct check *check, const char *function,
                     const char *side, const char *field)
{
    const json_t *rows = json_object_get(json, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *name = json_string_value(json_object_get(row, "function"));
        if (name && strcmp(name, function) == 0)
            return json_number_value(
                json_object_get(json_object_get(json_object_get(row, side), check->event), field));
    }
    return 0;
}

/* Shares are among the three hot spots, which leaves out the workload's set-up. */
static bool judge(const json_t *json, const struct check *check, struct sprof_error *account)
{
    double samples = 0;
    double count = 0;
    for (size_t i = 0; i < HOT_SPOT_COUNT; i++) {
        samples += figure(json, check, phases[i].function, "self", "samples");
        count += figure(json, check, phases[i].function, "self", "count");
    }
    if (samples < MIN_SAMPLES)
        return sprof_fail(account, "only %.0f samples fell in the workload's functions", samples);
    double with_caller = figure(json, check, "self_test_workload", "total", "samples");
    if (100 * with_caller < MIN_PERCENT_WITH_CALLER * samples)
        return sprof_fail(account, "only %.0f of %.0f stacks reach the caller", with_caller,
                          samples);
    const char *function = phases[check->spot].function;
    double percent = 100 * figure(json, check, function, "self", "count") / count;
    sprof_error_set(account, "%.0f%% of %.0f samples in %s (expected %.0f to %.0f%%)", percent,
                    samples, function, check->least_percent, check->most_percent);
    return percent >= check->least_percent && percent <= check->most_percent;
}

static enum verdict run_check(const struct check *check, const char *path,
                              struct sprof_error *account)
{
    if (!sprof_can_sample(check->title, account))
        return UNAVAILABLE;
    json_t *json = record(check, path, account) ? report(path, account) : NULL;
    unlink(path);
    bool passed = json && judge(json, check, account);
    json_decref(json);
    return passed ? PASS : FAIL;
}

bool run_self_test(void)
{
    static const char *const words[] = {
        [PASS] = "pass", [FAIL] = "fail", [UNAVAILABLE] = "unavailable"};
    char folder[PATH_MAX];
    snprintf(folder, sizeof(folder), "%s/sprof-XXXXXX", sprof_temporary_folder());
    if (!mkdtemp(folder)) {
        notice("cannot create %s: %m. Set TMPDIR to a writable folder.", folder);
        return false;
    }
    char path[PATH_MAX + sizeof("/self-test.data")];
    snprintf(path, sizeof(path), "%s/self-test.data", folder);
    signal(SIGCHLD, SIG_DFL);

    size_t counts[VERDICT_COUNT] = {0};
    for (size_t i = 0; i < SPROF_COUNT_OF(checks); i++) {
        struct sprof_error account;
        enum verdict verdict = run_check(&checks[i], path, &account);
        counts[verdict]++;
        printf("%-14s %-12s %s\n", checks[i].title, words[verdict], account.message);
        fflush(stdout);
    }
    rmdir(folder);
    return counts[FAIL] == 0 && counts[PASS] > 0;
}
