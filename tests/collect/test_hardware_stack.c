/* How a stack from the LBR ends, with this program's own code as the target's. */
#include <sys/auxv.h>
#include <unistd.h>

#include "collect/collector.h"
#include "harness/suite.h"
#include "host/live.h"
#include "support/vec.h"

static bool remember(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    (void)error;
    *(uint32_t *)context = sample->stack;
    return true;
}

static const struct {
    size_t entries;
    uint32_t max_callers;
    enum sprof_stack_end end;
    uint32_t depth;
} cases[] = {{3, SPROF_ALL_CALLERS, SPROF_STACK_WHOLE, 4},
             {2, SPROF_ALL_CALLERS, SPROF_STACK_CUT_HARDWARE, 3},
             {3, 1, SPROF_STACK_LIMITED, 2}};

START_TEST(it_is_whole_only_if_it_reaches_the_start)
{
    struct sprof_catalog *catalog = sprof_catalog_new();
    struct sprof_run run = {0};
    ck_assert(sprof_run_add_event(
        &run,
        &(struct sprof_event){.name = "cycles", .branch_filter = PERF_SAMPLE_BRANCH_CALL_STACK}));
    uint32_t stack = 0;
    struct sprof_host *host = sprof_live_host_new((struct sprof_live_host_options){0}, &run);
    const struct sprof_collector_options options = {.host = host,
                                                    .max_callers = cases[_i].max_callers};
    struct sprof_collector *collector =
        sprof_collector_new(&options, catalog, &run, (struct sprof_sink){&stack, remember});

    uint64_t inner = (uintptr_t)remember;
    const struct perf_branch_entry calls[] = {
        {.from = inner}, {.from = inner}, {.from = getauxval(AT_ENTRY) + 8}};
    const struct sprof_record record = {PERF_RECORD_SAMPLE, PERF_RECORD_MISC_USER, getpid(),
                                        getpid(),
                                        .sample = {.ip = inner,
                                                   .branches = calls,
                                                   .branch_count = cases[_i].entries,
                                                   .branches_are_callers = true}};
    struct sprof_error error;
    ck_assert(sprof_collector_take(collector, &record, 0, &error));
    ck_assert_int_eq(sprof_catalog_stack_end(catalog, stack), cases[_i].end);
    ck_assert_uint_eq(sprof_catalog_stack_depth(catalog, stack), cases[_i].depth);

    sprof_live_host_free(host);
    sprof_collector_free(collector);
    sprof_run_clear(&run);
    sprof_catalog_free(catalog);
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, it_is_whole_only_if_it_reaches_the_start, 0, SPROF_COUNT_OF(cases));
}
