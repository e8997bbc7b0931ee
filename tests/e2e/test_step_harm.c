/* The target must behave as it does without sprof. */
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "e2e/recorded.h"
#include "harness/files.h"
#include "harness/random.h"
#include "harness/suite.h"
#include "step/arch.h"
#include "step/attempt.h"
#include "step/roster.h"

#define UNRULY (WORKLOAD("unruly"))
#define STEP_HARD "record", "-q", "--branches", "step", "--step-share", "90"

static const char *const scenes[] = {"signals",   "masked", "blocking", "family",   "jobs",
                                     "bystander", "traps",  "flags",    "sequences"};

static void allow_tracers(void)
{
    prctl(PR_SET_PTRACER, (unsigned long)getppid());
}

/* Ends with status 0 if it stepped at all. It is a process of its own, since a tracer that is also
 * the parent would take the target's exit status. */
static _Noreturn void hammer(pid_t target)
{
    struct sprof_roster roster;
    sprof_roster_init(&roster, target);
    uint64_t seed = 1;
    bool has_stepped = false;
    for (struct sprof_task_stat state;
         sprof_procfs_stat(target, true, &state) && !state.has_ended;) {
        struct sprof_roster_thread *thread = sprof_roster_pick(&roster, next_random(&seed));
        struct sprof_burst burst;
        has_stepped |= thread && attempt_burst(thread->tid, &burst);
        usleep(500);
    }
    _exit(has_stepped ? 0 : 1);
}

/* Far more bursts than sprof would make, to reach the rare orders of events. */
START_TEST(constant_stepping_changes_nothing)
{
    struct child target = start_program(ARGV(UNRULY, scenes[_i], "90"), allow_tracers);
    pid_t tracer = fork();
    if (tracer == 0)
        hammer(target.pid);
    struct outcome outcome = finish_program(&target);
    ck_assert_str_eq(outcome.out, "ok\n");
    ck_assert_int_eq(outcome.status, 0);
    int status;
    ck_assert_int_eq(waitpid(tracer, &status, 0), tracer);
    ck_assert_int_eq(status, 0);
}

START_TEST(children_are_stepped_and_statuses_pass)
{
    struct outcome outcome =
        run_program(SPROF(STEP_HARD, "sh", "-c", "\"$0\" family 180; exit 7", UNRULY));
    ck_assert_str_eq(outcome.out, "ok\n");
    ck_assert_int_eq(outcome.status, 7);
    ck_assert_uint_gt(event_samples(read_recorded("sprof.data"), 1), 0);
    ck_assert_int_eq(run_program(SPROF(STEP_HARD, "sh", "-c", "kill -TRAP $$")).status,
                     128 + SIGTRAP);
    ck_assert_int_eq(run_program(SPROF(STEP_HARD, "./absent")).status, SPROF_EXIT_NOT_STARTED);
}

static bool is_in_ptrace_stop(pid_t pid)
{
    char *stat = sprof_procfs_read_thread(pid, "stat");
    ck_assert_ptr_nonnull(stat);
    bool is_held = strstr(stat, ") t ") != NULL;
    free(stat);
    return is_held;
}

START_TEST(the_target_survives_sprof_killed_in_a_burst)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    struct child sprof = start_program(
        SPROF(STEP_HARD, "sh", "-c", "echo $$ >pid; echo go; while [ ! -e end ]; do :; done"),
        NULL);
    await_output(&sprof, "go");
    pid_t target = (pid_t)strtol(file_contents("pid", NULL), NULL, 10);
    while (!is_in_ptrace_stop(target))
        usleep(100);
    kill(sprof.pid, SIGKILL);
    ck_assert_int_eq(waitpid(sprof.pid, NULL, 0), sprof.pid);

    int status;
    ck_assert_int_ne(waitpid(-1, &status, WUNTRACED), target); /* the tracer goes first */
    put_text_file("end", "");
    ck_assert_int_eq(waitpid(target, &status, WUNTRACED), target);
    ck_assert_int_eq(status, 0);
}

void add_tests(TCase *tests)
{
    if (sprof_step_unsupported_arch)
        skip_suite("stepping is for x86-64");
    tcase_add_loop_test(tests, constant_stepping_changes_nothing, 0, SPROF_COUNT_OF(scenes));
    tcase_add_test(tests, children_are_stepped_and_statuses_pass);
    tcase_add_test(tests, the_target_survives_sprof_killed_in_a_burst);
}
