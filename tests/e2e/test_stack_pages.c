/* Mapping in untouched stack pages leaves all other memory of the target alone. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "e2e/recorded_targets.h"
#include "harness/folded.h"
#include "harness/suite.h"

#define SIDE_STACKS (WORKLOAD("side_stacks"))
#define UNTOUCHED "0 faults, 0 pages\n"

enum {
    SPIN_MS = 500,
    SCENES_WITHOUT_USERFAULTFD = 4
};

static const char *const scenes[] = {"pool",      "pool-signal", "shared",  "file",
                                     "coroutine", "signal",      "stalled", "registered"};

static void assert_complete(const struct recorded *recorded)
{
    assert_about_ms(thread_ms(recorded, "side_stacks"), SPIN_MS);
    for (size_t i = 0; i < recorded->run.note_count; i++)
        ck_assert_ptr_null(strstr(recorded->run.notes[i], "incomplete"));
}

START_TEST(a_launched_target_is_untouched)
{
    if (_i % 2)
        refuse_bpf();
    struct outcome outcome =
        run_ok(SPROF("record", "-e", "cpu-clock", SIDE_STACKS, scenes[_i / 2]));
    ck_assert_str_eq(outcome.out, UNTOUCHED);
    assert_complete(read_recorded("sprof.data"));
}

START_TEST(an_attached_target_is_untouched)
{
    if (_i % 2)
        refuse_bpf();
    struct child target = start_target(ARGV(SIDE_STACKS, scenes[_i / 2], "wait"));
    struct child sprof = start_attached("-p", target.pid, "cpu-clock");
    kill(target.pid, SIGUSR1);
    assert_contains(finish_program(&target).out, "ready\n" UNTOUCHED);
    assert_complete(finish_recording(&sprof));
}

/* Samples are cut until sprof has read the first of them, after a tenth of a second. */
START_TEST(a_coroutine_is_unwound_past_its_own_untouched_pages)
{
    if (_i % 2)
        refuse_bpf();
    assert_share(record_folded(SPROF("record", "-e", "cpu-clock", SIDE_STACKS, "pool")),
                 "on_side_stack;sparse_frame;spin", 0.3);
}

void add_tests(TCase *tests)
{
    int uffd = (int)syscall(SYS_userfaultfd, O_CLOEXEC);
    int count = uffd >= 0 ? (int)SPROF_COUNT_OF(scenes) : SCENES_WITHOUT_USERFAULTFD;
    if (uffd >= 0)
        close(uffd);
    else
        skip_part("userfaultfd needs root");
#ifdef __SANITIZE_THREAD__
    skip_part("one scene takes sprof through all its threads");
    count = 1;
#endif
    tcase_add_checked_fixture(tests, start_counting_stolen_time, NULL);
    tcase_add_loop_test(tests, a_launched_target_is_untouched, 0, 2 * count);
    tcase_add_loop_test(tests, an_attached_target_is_untouched, 0, 2 * count);
    tcase_add_loop_test(tests, a_coroutine_is_unwound_past_its_own_untouched_pages, 0, 2);
}
