/* How sprof record behaves as a command: statuses, signals, files and what the target inherits. */
#include <fcntl.h>
#include <grp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "e2e/recorded.h"
#include "event/system.h"
#include "harness/suite.h"
#include "support/file.h"

enum {
    NOBODY = 65534
};

static bool exists(const char *path)
{
    return access(path, F_OK) == 0;
}

static void assert_one_line(const char *text, const char *part)
{
    assert_contains(text, part);
    ck_assert_msg(strchr(text, '\n') == text + strlen(text) - 1, "not one line: %s", text);
}

static const struct {
    const char *arguments[5];
    const char *message;
} misuses[] = {
    {{NULL}, "nothing to record"},
    {{"--bogus", "true"}, "unknown option --bogus"},
    {{"-F"}, "-F needs a value"},
    {{"-F", "0", "true"}, "above 0"},
    {{"-c", "-5", "true"}, "above 0"},
    {{"-c", "5", "-F", "5", "true"}, "not both"},
    {{"-p", "12x"}, "\"12x\" is no process id"},
    {{"-p", ""}, "-p needs an id"},
    {{"--no-children", "true"}, "is for -p"},
    {{"-p", "2147483647", "-t", "2147483647"}, "not both"},
    {{"-e", "cycels", "true"}, "unknown event \"cycels\""},
    {{"--duration", "soon", "true"}, "--duration"},
    {{"--depth", "x", "true"}, "--depth"},
    {{"--unwind", "magic", "true"}, "auto, dwarf, fp or lbr"},
    {{"--call-graph", "dwarf,1M", "true"}, "at most 64K"},
};

START_TEST(wrong_usage_gets_one_line_and_status_2)
{
    const char *const *given = misuses[_i].arguments;
    struct outcome outcome =
        run_program(SPROF("record", given[0], given[1], given[2], given[3], given[4]));
    ck_assert_int_eq(outcome.status, 2);
    assert_one_line(outcome.err, misuses[_i].message);
    ck_assert(!exists("sprof.data"));
}
END_TEST

START_TEST(the_status_is_the_commands)
{
    ck_assert_int_eq(run_program(SPROF("record", "sh", "-c", "exit 7")).status, 7);
    ck_assert_int_eq(run_program(SPROF("record", "sh", "-c", "kill -USR2 $$")).status,
                     128 + SIGUSR2);
    assert_contains(run_ok(SPROF("record", "-g", "--", "true")).err, " lost, ");
    ck_assert_str_eq(run_ok(SPROF("record", "-q", "true")).err, "");
    assert_contains(run_ok(SPROF("record", "--help")).out, "Examples:");
}
END_TEST

START_TEST(the_default_event_is_cycles_or_a_clock_with_a_note)
{
    const char *err = run_ok(SPROF("record", "true")).err;
    const struct sprof_run *run = &read_recorded("sprof.data")->run;
    if (run_program(SPROF("record", "-e", "cycles", "true")).status == 0) {
        ck_assert_str_eq(run->events[0].name, "cycles");
    } else {
        ck_assert_str_eq(run->events[0].name, "cpu-clock");
        assert_contains(err, "(cpu-clock: no hardware counters), written to");
        ck_assert_uint_gt(run->note_count, 0);
    }
}
END_TEST

START_TEST(a_refusal_leaves_the_old_file_alone)
{
    run_ok(ARGV("sh", "-c", "echo SPROFREC\1 old >sprof.data"));
    struct outcome outcome = run_program(SPROF("record", "./missing"));
    ck_assert_int_eq(outcome.status, 127);
    assert_one_line(outcome.err, "cannot run ./missing");
    outcome = run_program(SPROF("record", "-p", "2147483647"));
    ck_assert_int_eq(outcome.status, 1);
    assert_one_line(outcome.err, "no such process");
    ck_assert_str_eq(run_ok(ARGV("cat", "sprof.data")).out, "SPROFREC\1 old\n");
    ck_assert(!exists("sprof.data.old"));

    ck_assert_int_eq(run_program(SPROF("record", "-o", "no/folder", "touch", "ran")).status, 1);
    ck_assert(!exists("ran"));
}
END_TEST

START_TEST(the_file_is_private_and_holds_no_stack_bytes)
{
    run_ok(ARGV("sh", "-c", "echo SPROFREC\1 old >'é f'"));
    const char *secret = run_ok(SPROF("record", "-o", "é f", TASKS, "secret")).out;
    ck_assert_str_eq(run_ok(ARGV("cat", "é f.old")).out, "SPROFREC\1 old\n");
    struct stat status;
    ck_assert_int_eq(stat("é f", &status), 0);
    ck_assert_int_eq(status.st_mode & 0777, 0600);
    ck_assert_uint_gt(read_recorded("é f")->samples.count, 100);

    size_t size;
    char *bytes = keep(sprof_read_file("é f", SIZE_MAX / 2, &size));
    ck_assert_ptr_null(memmem(bytes, size, secret, 16));
    /* The secret is random, so no compression could hide it in a file this small. */
    ck_assert_uint_lt(size, strlen(secret) * 3 / 4);
}
END_TEST

static void set_unusual_state(void)
{
    signal(SIGCHLD, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR2);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = 100;
    setrlimit(RLIMIT_NOFILE, &limit);
    dup2(open("input", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(STDIN_FILENO, 42);
}

static const char *const probes[][4] = {
    {"grep", "-E", "^Sig(Blk|Ign|Cgt)", "/proc/self/status"},
    {"cat", "/proc/self/limits", "-"},
    {"ls", "/proc/self/fd"},
};

START_TEST(the_command_inherits_what_it_would_without_sprof)
{
    run_ok(ARGV("sh", "-c", "echo typed >input"));
    const char *const *probe = probes[_i];
    struct child alone =
        start_program(ARGV(probe[0], probe[1], probe[2], probe[3]), set_unusual_state);
    struct child recorded =
        start_program(SPROF("record", probe[0], probe[1], probe[2], probe[3]), set_unusual_state);
    struct outcome expected = finish_program(&alone);
    struct outcome actual = finish_program(&recorded);
    ck_assert_int_eq(actual.status, 0);
    ck_assert_str_ne(expected.out, "");
    ck_assert_str_eq(actual.out, expected.out);
}
END_TEST

static const int stop_signals[] = {SIGINT, SIGTERM, SIGKILL};

START_TEST(an_attached_target_outlives_sprof)
{
    struct child target = start_program(ARGV(TASKS, "spin-on-signal", "50"), NULL);
    await_output(&target, "ready");
    struct child sprof = start_attached("-p", target.pid, "cpu-clock");
    kill(target.pid, SIGUSR1);
    await_output(&target, "spun");
    kill(sprof.pid, stop_signals[_i]);
    int status = finish_program(&sprof).status;
    kill(target.pid, SIGUSR1);
    ck_assert_int_eq(finish_program(&target).status, 0);
    ck_assert_int_eq(status, stop_signals[_i] == SIGKILL ? 128 + SIGKILL : 0);
    if (status == 0)
        assert_about_ms(thread_ms(read_recorded("sprof.data"), "spinner"), 50);
}
END_TEST

#define AFTER_GO(script)                                                                           \
    ("echo ready; for i in $(seq 3000); do [ -e go ] && break; sleep 0.01; done; " script)

START_TEST(a_launched_command_outlives_sprof)
{
    struct child sprof = start_program(SPROF("record", "sh", "-c", AFTER_GO("touch done")), NULL);
    await_output(&sprof, "ready");
    kill(sprof.pid, SIGKILL);
    finish_program(&sprof);
    run_ok(ARGV("touch", "go"));
    while (!exists("done"))
        usleep(5000);
}
END_TEST

START_TEST(sigterm_completes_the_file_and_reaches_the_command)
{
    struct child sprof = start_program(SPROF("record", TASKS, "spin-on-signal"), NULL);
    await_output(&sprof, "ready");
    kill(sprof.pid, SIGTERM);
    ck_assert_int_eq(finish_program(&sprof).status, 128 + SIGTERM);
    ck_assert(read_recorded("sprof.data")->run.tallies[SPROF_RUN_CPU_NS].known);
}
END_TEST

START_TEST(at_the_duration_the_file_is_complete_and_the_command_runs_on)
{
    struct child sprof =
        start_program(SPROF("record", "--duration", "100ms", "sh", "-c", AFTER_GO("exit 5")), NULL);
    await_output(&sprof, "written to");
    const struct recorded *recorded = read_recorded("sprof.data");
    ck_assert_double_ge(
        tally_ms(recorded, SPROF_RUN_END_NS) - tally_ms(recorded, SPROF_RUN_START_NS), 100);
    ck_assert(recorded->run.tallies[SPROF_RUN_CPU_NS].known);
    run_ok(ARGV("touch", "go"));
    ck_assert_int_eq(finish_program(&sprof).status, 5);
}
END_TEST

static const char *const silent_events[][2] = {
    {"emulation-faults", "the target ran, but emulation-faults was never counted"},
    {"page-faults", "the count of page-faults reached only"},
    {"cpu-clock", "the target was idle or too brief"}};

START_TEST(no_samples_are_put_down_to_their_cause)
{
    const char *const *event = silent_events[_i];
    assert_contains(run_ok(SPROF("record", "-e", event[0], "-c", "9000000000", "true")).err,
                    event[1]);
}
END_TEST

START_TEST(an_idle_daemon_does_not_hold_the_recording)
{
    struct outcome outcome = run_ok(SPROF("record", "sh", "-c", "sleep 100 & echo $!"));
    ck_assert_int_eq(kill((pid_t)strtol(outcome.out, NULL, 10), SIGTERM), 0);
    assert_contains(outcome.err, "idle processes");
}
END_TEST

static void limit_file_size(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){512, 512});
}

START_TEST(a_write_error_fails_the_recording_but_not_the_command)
{
    struct child sprof = start_program(
        SPROF("record", "-q", "sh", "-c", "\"$0\" spin 100 && touch done", TASKS), limit_file_size);
    struct outcome outcome = finish_program(&sprof);
    ck_assert_int_eq(outcome.status, 1);
    assert_one_line(outcome.err, "sprof.data");
    ck_assert(exists("done"));
}
END_TEST

START_TEST(a_recording_on_standard_output_is_kept_apart_from_the_commands)
{
    const char *err =
        run_ok(ARGV("sh", "-c", "\"$0\" record -o - echo hello >piped", SPROF_PROGRAM)).err;
    assert_contains(err, "hello");
    ck_assert(read_recorded("piped")->run.tallies[SPROF_RUN_CPU_NS].known);
}
END_TEST

static int terminal;

static void write_errors_to_terminal(void)
{
    setenv("TERM", "xterm", 1);
    dup2(open(ptsname(terminal), O_WRONLY | O_NOCTTY | O_CLOEXEC), STDERR_FILENO);
}

START_TEST(a_terminal_gets_a_live_line)
{
    terminal = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    ck_assert_int_eq(unlockpt(terminal), 0);
    struct child sprof =
        start_program(SPROF("record", "sh", "-c", AFTER_GO("true")), write_errors_to_terminal);
    await_output(&sprof, "ready");
    char shown[4096] = "";
    for (size_t used = 0; !strstr(shown, "recording: "); used = strlen(shown))
        ck_assert_int_gt(read(terminal, shown + used, sizeof(shown) - 1 - used), 0);
    run_ok(ARGV("touch", "go"));
    ck_assert_int_eq(finish_program(&sprof).status, 0);
}
END_TEST

static rlim_t lockable_bytes;

static void become_plain_user(void)
{
    struct rlimit limit = {lockable_bytes, lockable_bytes};
    setrlimit(RLIMIT_MEMLOCK, &limit);
    if (geteuid() == 0 && (setgroups(0, NULL) != 0 || setgid(NOBODY) != 0 || setuid(NOBODY) != 0))
        _exit(EXIT_FAILURE);
}

START_TEST(a_plain_user_needs_no_flag)
{
    lockable_bytes = _i == 0 ? 8 << 20 : 256 << 10;
    run_ok(ARGV("cp", SPROF_PROGRAM, TASKS, "."));
    run_ok(ARGV("chmod", "-R", "a+rwX", "."));
    struct child sprof =
        start_program(ARGV("./sprof", "record", "./tasks", "split"), become_plain_user);
    struct outcome outcome = finish_program(&sprof);
    long paranoid = sprof_system_number(&sprof_this_system, SPROF_SYSCTL("paranoid"), 2);
    if (paranoid > 2 && outcome.status == 1) {
        assert_one_line(outcome.err, "perf_event_paranoid");
        return;
    }
    ck_assert_msg(outcome.status == 0, "%s", outcome.err);
    const struct recorded *recorded = read_recorded("sprof.data");
    ck_assert_int_eq((recorded->run.events[0].flags & SPROF_EVENT_NO_KERNEL) != 0, paranoid >= 2);
    ck_assert_double_ge(whole_stack_share(recorded), 0.98);
    uint64_t lost = recorded->run.tallies[SPROF_RUN_LOST].value;
    assert_about_ms((double)(recorded->samples.count + lost), 500);
    if (_i == 0)
        ck_assert_uint_eq(lost, 0);
}
END_TEST

START_TEST(the_highest_frequency_is_the_kernels_limit)
{
    assert_contains(run_ok(SPROF("record", "-e", "cpu-clock", "-F", "max", "true")).err,
                    "Hz, the most that the kernel allows");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, the_highest_frequency_is_the_kernels_limit);
    tcase_add_checked_fixture(tests, start_counting_stolen_time, NULL);
    tcase_add_loop_test(tests, wrong_usage_gets_one_line_and_status_2, 0, SPROF_COUNT_OF(misuses));
    tcase_add_test(tests, the_status_is_the_commands);
    tcase_add_test(tests, the_default_event_is_cycles_or_a_clock_with_a_note);
    tcase_add_test(tests, a_refusal_leaves_the_old_file_alone);
    tcase_add_test(tests, the_file_is_private_and_holds_no_stack_bytes);
    tcase_add_loop_test(tests, the_command_inherits_what_it_would_without_sprof, 0,
                        SPROF_COUNT_OF(probes));
    tcase_add_loop_test(tests, an_attached_target_outlives_sprof, 0, SPROF_COUNT_OF(stop_signals));
    tcase_add_test(tests, a_launched_command_outlives_sprof);
    tcase_add_test(tests, sigterm_completes_the_file_and_reaches_the_command);
    tcase_add_test(tests, at_the_duration_the_file_is_complete_and_the_command_runs_on);
    tcase_add_loop_test(tests, no_samples_are_put_down_to_their_cause, 0,
                        SPROF_COUNT_OF(silent_events));
    tcase_add_test(tests, an_idle_daemon_does_not_hold_the_recording);
    tcase_add_test(tests, a_write_error_fails_the_recording_but_not_the_command);
    tcase_add_test(tests, a_recording_on_standard_output_is_kept_apart_from_the_commands);
    tcase_add_test(tests, a_terminal_gets_a_live_line);
    tcase_add_loop_test(tests, a_plain_user_needs_no_flag, 0, 2);
}
