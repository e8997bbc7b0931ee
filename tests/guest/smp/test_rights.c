/* Each refusal of an ordinary user names a privilege, and that alone cures it. */
#include <linux/capability.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "guest/machine.h"

#define NO_CAPABILITY (-1)
#define BRIEFLY(...) RECORD_CLOCK("--duration", "50ms", __VA_ARGS__)

static int capability;
static rlim_t descriptors = 1024;
static rlim_t lockable_bytes = 8 << 20;

static void become_user(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors, descriptors});
    setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){lockable_bytes, lockable_bytes});
    become_nobody_with(capability == NO_CAPABILITY ? 0 : UINT64_C(1) << capability);
}

static struct outcome run_with(int granted, const char *const argv[])
{
    capability = granted;
    ck_assert_int_eq(chmod(".", 0777), 0);
    struct child sprof = start_program(argv, become_user);
    return finish_program(&sprof);
}

static void assert_cured_by(int cure, const char *message, const char *const argv[])
{
    assert_refusal(run_with(NO_CAPABILITY, argv), message);
    struct outcome outcome = run_with(cure, argv);
    ck_assert_msg(outcome.status == 0, "%s", outcome.err);
}

START_TEST(another_users_process)
{
    struct child target = start_target(ARGV(CROWD, "many"));
    assert_refusal(run_with(CAP_PERFMON, BRIEFLY("-p", id_text(target.pid))), "CAP_SYS_PTRACE");
    assert_cured_by(CAP_SYS_PTRACE, "CAP_SYS_PTRACE", BRIEFLY("-p", id_text(target.pid)));
}

START_TEST(whole_cpus)
{
    assert_cured_by(CAP_PERFMON, "CAP_PERFMON or sysctl kernel.perf_event_paranoid=0",
                    BRIEFLY("-a"));
}

START_TEST(too_many_threads)
{
    struct child target = start_program(ARGV(CROWD, "many", "60"), become_nobody);
    await_output(&target, "ready");
    descriptors = 200;
    assert_cured_by(CAP_PERFMON, "62 threads: that takes 380 descriptors",
                    BRIEFLY("-p", id_text(target.pid)));
}

START_TEST(locked_memory)
{
    lockable_bytes = 0;
    const char *const *record = SPROF("record", "--stack-size", "64K", "true");
    struct outcome shrunk = run_with(NO_CAPABILITY, record);
    ck_assert_int_eq(shrunk.status, 0);
    assert_contains(shrunk.err, "buffers of only 512");
    unlink("sprof.data");
    put_text_file("/proc/sys/kernel/perf_event_mlock_kb", "4");
    assert_cured_by(CAP_IPC_LOCK, "CAP_IPC_LOCK", record);
    put_text_file("/proc/sys/kernel/perf_event_mlock_kb", "516");
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, another_users_process);
    tcase_add_test(tests, whole_cpus);
    tcase_add_test(tests, too_many_threads);
    tcase_add_test(tests, locked_memory);
}
