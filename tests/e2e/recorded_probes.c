#include "e2e/recorded_probes.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "harness/folded.h"
#include "support/file.h"

#define CALLS "400"
#define ALL_CALLS (TALLIED_TASKS * 400)

static const char probe[] = PROBE;

static void assert_calls_by_caller(void)
{
    const struct recorded *recorded = read_recorded("sprof.data");
    ck_assert_uint_eq(recorded->run.events[0].tallies[SPROF_EVENT_COUNTED].value, ALL_CALLS);
    ck_assert_uint_eq(event_samples(recorded, 0), ALL_CALLS);
    const char *folded = run_ok(SPROF("export", "--format", "folded")).out;
    ck_assert_double_eq(share_matching(folded, "truncated"), 0);
    ck_assert_double_eq(share_matching(folded, ";work;often;probed$"), 0.75);
    ck_assert_double_eq(share_matching(folded, ";work;seldom;probed$"), 0.25);
}

/* Through a shell, so that the program is a child's. */
START_TEST(a_command_s_calls_are_exact_by_caller)
{
    run_ok(SPROF("record", "-e", probe, "sh", "-c", "\"$0\" calls $1; true", TALLIED, CALLS));
    assert_calls_by_caller();
    ck_assert_uint_eq(read_recorded("sprof.data")->run.tallies[SPROF_RUN_ENDING].value,
                      SPROF_ENDING_EXIT);
}

START_TEST(an_attached_process_s_calls_are_exact_by_caller)
{
    struct child target = start_target(ARGV(TALLIED, "calls", CALLS, "wait"));
    struct child sprof = start_attached("-p", target.pid, "uprobe:tallied:probed");
    run_target(&target);
    finish_recording(&sprof);
    assert_calls_by_caller();
}

static const char *task_file(pid_t pid, const char *name)
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/%s", pid, name);
    const char *text = keep(sprof_read_file(path, 1 << 20, NULL));
    ck_assert_ptr_nonnull(text);
    return text;
}

/* Whether the program's code in a process differs from its file. */
static bool is_patched(pid_t pid)
{
    const char *maps = task_file(pid, "maps");
    const char *line = strstr(maps, " r-xp ");
    uint64_t offset = strtoull(line + strlen(" r-xp "), NULL, 16);
    while (line > maps && line[-1] != '\n')
        line--;
    char *end;
    uint64_t start = strtoull(line, &end, 16);
    static char in_memory[1 << 16];
    static char in_file[sizeof(in_memory)];
    size_t size = SPROF_MIN(strtoull(end + 1, NULL, 16) - start, sizeof(in_memory));
    char path[64];
    snprintf(path, sizeof(path), "/proc/%d/mem", pid);
    int memory = open(path, O_RDONLY);
    int file = open(TALLIED, O_RDONLY);
    ssize_t length = pread(file, in_file, size, (off_t)offset);
    ck_assert_int_gt(length, 0);
    ck_assert_int_eq(pread(memory, in_memory, length, (off_t)start), length);
    close(memory);
    close(file);
    return memcmp(in_memory, in_file, length) != 0;
}

START_TEST(only_the_target_is_changed_and_only_while_sprof_lives)
{
    struct child bystander = start_target(ARGV(TALLIED, "calls", CALLS, "wait"));
    struct child target = start_target(ARGV(TALLIED, "calls", CALLS, "wait"));
    struct child sprof = start_attached("-p", target.pid, probe);
    ck_assert(is_patched(target.pid));
    ck_assert(!is_patched(bystander.pid));
    kill(sprof.pid, SIGKILL);
    finish_program(&sprof);
    while (is_patched(target.pid))
        usleep(10000);
    assert_contains(task_file(target.pid, "status"), "TracerPid:\t0\n");
    run_target(&target);
    run_target(&bystander);
}

START_TEST(stat_counts_calls)
{
    json_t *stat = run_json(STAT("-e", probe, "-e", "page-faults", TALLIED, "calls", CALLS));
    ck_assert_double_eq(count_of(stat, probe), ALL_CALLS);
}

void add_probe_tests(TCase *tests)
{
    tcase_add_test(tests, a_command_s_calls_are_exact_by_caller);
    tcase_add_test(tests, an_attached_process_s_calls_are_exact_by_caller);
    tcase_add_test(tests, only_the_target_is_changed_and_only_while_sprof_lives);
    tcase_add_test(tests, stat_counts_calls);
}
