#include <linux/perf_event.h>

#include "analysis/synthetic.h"

START_TEST(samples_have_a_heading_and_frames)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    recording->thread = (struct sprof_thread){7, 8, "main", "app"};
    synthetic_add(recording, "main|lib!walk", 1);
    synthetic_event(recording, "faults", 0);
    synthetic_add(recording, "touch", 1);
    synthetic_finish(recording);
    const char *text = export_text(INPUT(), "perf-script");
    assert_contains(text, "main  7/8 1896098400.00");
    assert_contains(text, ": 1000000 cpu-clock:\n\t");
    ck_assert_ptr_nonnull(strstr(strstr(text, " walk (lib)\n\t"), " main (/bin/app)\n\n"));
    ck_assert_ptr_null(strstr(text, "touch"));
    assert_contains(export_text(INPUT(.event = "faults"), "perf-script"), " touch (/bin/app)\n\n");
}

START_TEST(names_fit_the_patterns_of_readers)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    recording->thread.name = "# pool 12 ";
    recording->end = SPROF_STACK_CUT_COPY;
    synthetic_add(recording, "my app!(anonymous namespace)::f(int)|a\n\nb|?", 1);
    synthetic_finish(recording);
    const char *text = export_text(INPUT(), "perf-script");
    ck_assert_ptr_eq(strstr(text, "__pool_12_  "), text);
    assert_contains(text, "+0x0 (/bin/app)\n");
    assert_contains(text, " a\\x0a\\x0ab (/bin/app)\n");
    assert_contains(text, " {anonymous namespace}::f(int) (my_app)\n");
    assert_contains(text, " [truncated] ([unknown])\n\n");
}

static struct sprof_branch branch(struct synthetic *recording, uint64_t from, uint64_t to,
                                  uint8_t flags)
{
    struct sprof_catalog *catalog = recording->catalog;
    struct sprof_module jit = {.kind = SPROF_MODULE_JIT, .path = "[jit]"};
    uint32_t module = sprof_catalog_add_module(catalog, &jit);
    struct sprof_edge edge = {
        sprof_catalog_add_location(catalog, (struct sprof_location){from, module, 0}),
        sprof_catalog_add_location(catalog, (struct sprof_location){to, module, 0})};
    return (struct sprof_branch){sprof_catalog_add_edge(catalog, edge), 3, flags, 0};
}

START_TEST(a_gap_or_an_impossible_range_splits_a_history)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    recording->run.events[0].branch_filter = PERF_SAMPLE_BRANCH_ANY;
    struct sprof_branch history[] = {branch(recording, 0x70, 0x80, SPROF_BRANCH_MISPREDICTED),
                                     branch(recording, 0x50, 0x60, SPROF_BRANCH_AFTER_GAP),
                                     branch(recording, 0x30, 0x40, SPROF_BRANCH_PREDICTED),
                                     branch(recording, 0x10, 0x38, 0)};
    recording->next.branches = history;
    recording->next.branch_count = SPROF_COUNT_OF(history);
    synthetic_add(recording, "main", 1);
    synthetic_finish(recording);
    assert_contains(export_text(INPUT(), "perf-script"), " 0x70/0x80/M/-/-/3 0x50/0x60/-/-/-/3\n"
                                                         "               40 0x30/0x40/P/-/-/3\n"
                                                         "               38 0x10/0x38/-/-/-/3\n");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, samples_have_a_heading_and_frames);
    tcase_add_test(tests, names_fit_the_patterns_of_readers);
    tcase_add_test(tests, a_gap_or_an_impossible_range_splits_a_history);
}
