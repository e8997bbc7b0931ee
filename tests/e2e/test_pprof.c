#include "analysis/synthetic.h"

static const char *pprof(const char *mode, const char *option)
{
    run_ok(SPROF("export", "--format", "pprof", "-o", "p.pb.gz"));
    return run_ok(ARGV("go", "tool", "pprof", mode, option, "p.pb.gz")).out;
}

START_TEST(pprof_shows_each_event)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "main|parse", 30);
    recording->thread.name = "writer";
    synthetic_add(recording, "main", 10);
    synthetic_event(recording, "cache-misses", 0);
    recording->next.weight = 500;
    recording->end = SPROF_STACK_CUT_COPY;
    synthetic_add(recording, "load", 7);
    synthetic_state(recording, SPROF_STATE_LOCK, false);
    recording->next.weight = SPROF_NS_PER_MS;
    synthetic_add(recording, "contend", 60);
    synthetic_state(recording, SPROF_STATE_SLEEP, false);
    synthetic_add(recording, "doze", 20);
    synthetic_finish(recording);

    const char *time = pprof("-top", "-unit=ms");
    assert_contains(time, "30ms 75.00% 75.00%       30ms 75.00%  parse");
    assert_contains(time, "10ms 25.00%   100%       40ms   100%  main");
    assert_contains(pprof("-top", "-tagfocus=thread=writer"), "accounting for 10ms");
    const char *misses = pprof("-top", "-sample_index=cache-misses");
    assert_contains(misses, "3500   100%   100%       3500   100%  load");
    assert_contains(misses, "3500   100%  [truncated]");
    assert_contains(pprof("-top", "-sample_index=cache-misses_samples"), "of 7 total");
    assert_contains(pprof("-top", "-sample_index=wall-clock"), "60ms 75.00%  contend");
    assert_contains(pprof("-tags", "-sample_index=wall-clock"), "60.0ms (75.00%): lock");
}

START_TEST(pprof_shows_inlines_lines_and_build_ids)
{
    static const char workload[] = WORKLOAD("one_inline");
    run_ok(SPROF("record", "-e", "cpu-clock:u", workload));
    const char *top = pprof("-top", "-lines");
    assert_contains(top, "File: one_inline");
    assert_contains(top, "one_inline.c:8 (inline)");
    assert_contains(top, "one_inline.c:14\n");
    const char *build_id = strstr(run_ok(ARGV("readelf", "-n", workload)).out, "Build ID: ");
    ck_assert_ptr_nonnull(build_id);
    assert_contains(top, (char *)keep(strndup(build_id, strcspn(build_id, "\n"))));
}

START_TEST(pprof_keeps_names_with_brackets_whole)
{
    struct synthetic *recording = synthetic_start("sprof.data");
    synthetic_add(recording, "<Vec<T> as Drop>::drop", 5);
    synthetic_add(recording, "<Tree as Drop>::drop", 3);
    synthetic_add(recording, "(anonymous namespace)::work(int)", 2);
    synthetic_finish(recording);
    const char *top = pprof("-top", "-unit=ms");
    assert_contains(top, "5ms 50.00%  <Vec<T> as Drop>::drop\n");
    assert_contains(top, "3ms 30.00%  <Tree as Drop>::drop\n");
    assert_contains(top, "2ms 20.00%  (anonymous namespace)::work(int)\n");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, pprof_shows_each_event);
    tcase_add_test(tests, pprof_shows_inlines_lines_and_build_ids);
    tcase_add_test(tests, pprof_keeps_names_with_brackets_whole);
}
