#include "capture/overlap.h"
#include "harness/suite.h"

static struct sprof_overlap overlap;

static bool is_duplicate(uint32_t type, int32_t tid, uint32_t cpu, uint32_t event, int32_t owner)
{
    struct sprof_event_record taken = {
        .record = {.type = type, .tid = tid, .cpu = cpu}, .event = event, .owner = owner};
    struct sprof_error error;
    enum sprof_disposal verdict = sprof_overlap_filter(&overlap).check(&overlap, &taken, &error);
    ck_assert(verdict == SPROF_KEEP || verdict == SPROF_DUPLICATE);
    return verdict == SPROF_DUPLICATE;
}

START_TEST(one_owner_counts_for_each_thread_cpu_and_event)
{
    sprof_overlap_init(&overlap);
    ck_assert(!is_duplicate(PERF_RECORD_SAMPLE, 5, 0, 0, 100));
    ck_assert(is_duplicate(PERF_RECORD_SAMPLE, 5, 0, 0, 200));
    ck_assert(!is_duplicate(PERF_RECORD_SAMPLE, 5, 0, 0, 100));
    ck_assert(!is_duplicate(PERF_RECORD_SAMPLE, 5, 1, 0, 200));
    ck_assert(!is_duplicate(PERF_RECORD_SAMPLE, 5, 0, 1, 200));
    ck_assert(!is_duplicate(PERF_RECORD_SAMPLE, 6, 0, 0, 200));
    ck_assert(!is_duplicate(PERF_RECORD_MMAP, 5, 0, 0, 200));

    ck_assert(!is_duplicate(PERF_RECORD_EXIT, 5, 0, 0, 100));
    ck_assert(!is_duplicate(PERF_RECORD_SAMPLE, 5, 0, 0, 200));
    sprof_overlap_clear(&overlap);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, one_owner_counts_for_each_thread_cpu_and_event);
}
