/* A recorder that cannot keep up, or cannot write. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "e2e/recorded_targets.h"
#include "harness/files.h"
#include "harness/suite.h"

enum {
    SHED_FRAMES = 1 + 15
};

static size_t user_frames(const struct sprof_catalog *catalog, uint32_t stack)
{
    size_t frames = 0;
    for (; stack >= SPROF_FIRST_STACK; stack = sprof_catalog_stack(catalog, stack)->caller)
        frames++;
    return frames;
}

/* Checks that every fault is accounted for, and returns how many stacks were shed. A stack this
 * deep takes far longer to unwind than to make. */
static size_t record_overload(unsigned least_faults)
{
    char count[16];
    snprintf(count, sizeof(count), "%u", least_faults);
    run_ok(SPROF("record", "-e", "page-faults:u", "-c", "1", "--stack-size", "16K",
                 (WORKLOAD("new_stacks")), "1", count, "500"));
    const struct recorded *recorded = read_recorded("sprof.data");
    size_t shed = 0;
    for (size_t i = 0; i < recorded->samples.count; i++) {
        uint32_t stack = recorded->samples.items[i].stack;
        if (sprof_catalog_stack_end(recorded->catalog, stack) != SPROF_STACK_CUT_SHED)
            continue;
        shed++;
        ck_assert_uint_eq(user_frames(recorded->catalog, stack), SHED_FRAMES);
    }
    const struct sprof_tally *tallies = recorded->run.tallies;
    uint64_t faults = recorded->run.events[0].tallies[SPROF_EVENT_COUNTED].value;
    uint64_t accounted =
        recorded->samples.count + tallies[SPROF_RUN_LOST].value + tallies[SPROF_RUN_DROPPED].value;
    ck_assert_uint_ge(faults, least_faults);
    ck_assert_uint_ge(accounted, faults);
    /* Lost records include the few that tell of mappings and exits. */
    ck_assert_uint_le(accounted, faults + 50);
    return shed;
}

/* A recorder that is held up until a short load has ended meets no pressure, so the load grows. */
START_TEST(under_pressure_stacks_are_cut_and_every_sample_is_counted)
{
    size_t shed = 0;
    for (unsigned faults = 30000; shed == 0 && faults <= 480000; faults *= 4)
        shed = record_overload(faults);
    ck_assert_uint_gt(shed, 0);
}
END_TEST

static void make_full_pipe(const char *path)
{
    ck_assert_int_eq(mkfifo(path, 0600), 0);
    int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    while (write(fd, "", 1) == 1)
        continue;
}

static struct child start_script(const char *script)
{
    return start_program(ARGV("sh", "-c", script, SPROF_PROGRAM), NULL);
}

/* sprof starts no thread until it has blocked them. */
static void await_blocked_signals(const struct child *sprof)
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/status", sprof->pid);
    while (strstr(file_contents(path, NULL), "Threads:\t1\n"))
        usleep(10000);
}

/* All at once, since each takes the same few seconds. */
START_TEST(sigterm_ends_a_recorder_that_cannot_write)
{
    make_full_pipe("full");
    ck_assert_int_eq(mkfifo("unread", 0600), 0);
    struct child recorders[] = {
        start_script("exec \"$0\" record -o full sh -c 'trap \"touch told; exit\" TERM; "
                     "echo ready; for i in $(seq 300); do sleep 0.1; done'"),
        start_script("exec \"$0\" record -o unread true"),
        start_script("exec \"$0\" record true 2>full")};
    await_output(&recorders[0], "ready");
    for (size_t i = 0; i < SPROF_COUNT_OF(recorders); i++) {
        await_blocked_signals(&recorders[i]);
        kill(recorders[i].pid, SIGTERM);
    }
    for (size_t i = 0; i < SPROF_COUNT_OF(recorders); i++) {
        struct outcome outcome = finish_program(&recorders[i]);
        ck_assert_int_eq(outcome.status, 1);
        if (i < 2)
            assert_contains(outcome.err, "the output has stalled, so the recording is left");
    }
    while (access("told", F_OK) != 0)
        usleep(10000);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_test(tests, under_pressure_stacks_are_cut_and_every_sample_is_counted);
    tcase_add_test(tests, sigterm_ends_a_recorder_that_cannot_write);
}
