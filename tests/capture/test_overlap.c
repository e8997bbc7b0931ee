#include "capture/overlap.h"
#include "harness/suite.h"

static struct sprof_overlap overlap;

static bool is_duplicate(uint32_t type, int32_t tid, uint32_t cpu, uint32_t event, uint64_t id)
{
    struct sprof_record record = {
        .type = type, .tid = tid, .cpu = cpu, .id = id, .sample = {.period = 10}};
    bool duplicate;
    ck_assert(sprof_overlap_check(&overlap, &record, event, &duplicate));
    return duplicate;
}

START_TEST(one_source_counts_for_each_thread_cpu_and_event)
{
    sprof_overlap_init(&overlap);
    ck_assert(!is_duplicate(PERF_RECORD_SAMPLE, 5, 0, 0, 100));
    ck_assert(is_duplicate(PERF_RECORD_SAMPLE, 5, 0, 0, 200));
    ck_assert(!is_duplicate(PERF_RECORD_SAMPLE, 5, 0, 0, 100));
    ck_assert(!is_duplicate(PERF_RECORD_SAMPLE, 5, 1, 0, 201));
    ck_assert(!is_duplicate(PERF_RECORD_SAMPLE, 5, 0, 1, 202));
    ck_assert(!is_duplicate(PERF_RECORD_SAMPLE, 6, 0, 0, 200));
    ck_assert(!is_duplicate(PERF_RECORD_MMAP, 5, 0, 0, 200));
    ck_assert_uint_eq(overlap.surplus[0], 10);
    ck_assert_uint_eq(overlap.surplus[1], 0);

    ck_assert(!is_duplicate(PERF_RECORD_EXIT, 5, 0, 0, 100));
    ck_assert(!is_duplicate(PERF_RECORD_SAMPLE, 5, 0, 0, 200));
    sprof_overlap_clear(&overlap);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, one_source_counts_for_each_thread_cpu_and_event);
}
