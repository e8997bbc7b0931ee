#include "self_test/self_test.h"

#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "message.h"
#include "self_test/data.h"
#include "self_test/workload.h"
#include "sprof/machine.h"
#include "support/temporary.h"
#include "support/vec.h"

enum {
    MIN_SAMPLES = 50,
    MIN_PERCENT_WITH_CALLER = 95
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
    const struct sprof_record_options options = {
        .output = path, .event_lists = &check->event, .event_list_count = 1};
    json_t *json = record_workload(options, check->spot == HOT_CACHE, account)
                       ? report_workload(path, "function", NULL, account)
                       : NULL;
    bool passed = json && judge(json, check, account);
    json_decref(json);
    return passed ? PASS : FAIL;
}

static void conclude(const char *title, enum verdict verdict, const struct sprof_error *account,
                     const char *path, size_t counts[VERDICT_COUNT])
{
    static const char *const words[] = {
        [PASS] = "pass", [FAIL] = "fail", [UNAVAILABLE] = "unavailable"};
    unlink(path);
    counts[verdict]++;
    printf("%-14s %-12s %s\n", title, words[verdict], account->message);
    fflush(stdout);
}

bool run_self_test(void)
{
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
    struct sprof_error account;
    for (size_t i = 0; i < SPROF_COUNT_OF(checks); i++)
        conclude(checks[i].title, run_check(&checks[i], path, &account), &account, path, counts);
    conclude("data-addresses", check_fault_addresses(path, &account), &account, path, counts);
    conclude("memory-levels", check_memory_levels(path, &account), &account, path, counts);
    rmdir(folder);
    return counts[FAIL] == 0 && counts[PASS] > 0;
}
