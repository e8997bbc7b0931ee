#include "self_test/data.h"

#include <string.h>

#include "sprof/machine.h"

#define FAULTS "page-faults/period=1/u"

enum {
    MIN_SAMPLES = 20,
    LEAST_PERCENT = 80,
    LEAST_LATENCY = 40 /* in cycles; no L3 is quicker */
};

struct sum {
    double samples; /* of the rows in which the field is known */
    double wanted;
    double cycles; /* of the wanted samples */
};

static bool is_heap(const char *kind)
{
    return strcmp(kind, "heap") == 0;
}

static bool is_beyond_l2(const char *level)
{
    return strcmp(level, "L1") != 0 && strcmp(level, "LFB") != 0 && strcmp(level, "L2") != 0;
}

/* Of the first event. False when there is no report. */
static bool add_up(const char *path, const char *by, const char *focus, struct sum *sum,
                   struct sprof_error *error)
{
    json_t *report = report_workload(path, by, focus, error);
    if (!report)
        return false;
    bool by_level = strcmp(by, "level") == 0;
    const json_t *event = json_array_get(json_object_get(report, "events"), 0);
    const char *name = json_string_value(json_object_get(event, "name"));
    const json_t *rows = json_object_get(report, "rows");
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const char *value = json_string_value(json_object_get(row, by_level ? "level" : "kind"));
        double samples = json_number_value(
            json_object_get(json_object_get(json_object_get(row, "self"), name), "samples"));
        sum->samples += value ? samples : 0;
        if (!value || !(by_level ? is_beyond_l2 : is_heap)(value))
            continue;
        sum->wanted += samples;
        sum->cycles += samples * json_number_value(json_object_get(row, "mean_latency"));
    }
    json_decref(report);
    return true;
}

static bool judge_share(struct sum sum, const char *what, struct sprof_error *account)
{
    if (sum.samples < MIN_SAMPLES)
        return sprof_fail(account, "only %.0f samples say whether they are %s", sum.samples, what);
    double percent = 100 * sum.wanted / sum.samples;
    sprof_error_set(account, "%.0f%% of %.0f samples %s (expected %d%% or more)", percent,
                    sum.samples, what, LEAST_PERCENT);
    return percent >= LEAST_PERCENT;
}

static bool is_on_heap(const char *path, const char *focus, struct sprof_error *account)
{
    struct sum heap = {0};
    return add_up(path, "data", focus, &heap, account) && judge_share(heap, "on the heap", account);
}

enum verdict check_fault_addresses(const char *path, struct sprof_error *account)
{
    static const char *const events[] = {FAULTS};
    if (!sprof_can_sample(FAULTS, account))
        return UNAVAILABLE;
    const struct sprof_record_options options = {.output = path,
                                                 .event_lists = events,
                                                 .event_list_count = 1,
                                                 .unwind = SPROF_UNWIND_FP,
                                                 .data = true};
    return record_workload(options, false, account) &&
                   is_on_heap(path, "^self_test_workload$", account)
               ? PASS
               : FAIL;
}

enum verdict check_memory_levels(const char *path, struct sprof_error *account)
{
    static const char walk[] = "^self_test_miss_cache$";
    if (!sprof_can_sample_levels(account))
        return UNAVAILABLE;
    /* IBS samples all operations alike, and few of them are the walk's loads. */
    const struct sprof_record_options options = {.output = path, .frequency = 9999, .data = true};
    struct sum far = {0};
    if (!record_workload(options, true, account) || !is_on_heap(path, walk, account) ||
        !add_up(path, "level", walk, &far, account) || !judge_share(far, "from beyond L2", account))
        return FAIL;
    double latency = far.cycles / far.wanted;
    sprof_error_set(account, "%s, in %.0f cycles (%d or more)", account->message, latency,
                    LEAST_LATENCY);
    return latency >= LEAST_LATENCY ? PASS : FAIL;
}
