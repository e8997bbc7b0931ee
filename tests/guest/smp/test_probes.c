/* Probes on Arm and on several CPUs, and tracepoints, which need a mount. */
#include <sys/mount.h>

#include "e2e/recorded_probes.h"
#include "guest/guest.h"
#include "harness/folded.h"

#define TRACEFS "/sys/kernel/tracing"
#define NAP "syscalls:sys_enter_clock_nanosleep"

static void mount_tracefs(void)
{
    umount(TRACEFS);
    ck_assert_int_eq(mount("nodev", TRACEFS, "tracefs", 0, NULL), 0);
}

START_TEST(without_tracefs_sprof_says_how_to_mount_it)
{
    umount(TRACEFS);
    assert_refusal(run_program(SPROF("record", "-e", "sched:sched_switch", "true")),
                   "mount -t tracefs");
    assert_contains(run_ok(SPROF("list", "sched:*")).err, "mount -t tracefs");
}

START_TEST(a_tracepoint_samples_every_occurrence)
{
    mount_tracefs();
    const char *folded = record_folded(SPROF("record", "-e", NAP, TALLIED, "naps", "20"));
    const struct recorded *recorded = read_recorded("sprof.data");
    ck_assert_double_eq(event_tally(recorded, 0, SPROF_EVENT_COUNTED), TALLIED_TASKS * 20);
    ck_assert_uint_eq(recorded->samples.count, TALLIED_TASKS * 20);
    ck_assert_double_eq(share_matching(folded, "truncated"), 0);
    ck_assert_double_eq(share_matching(folded, ";work;usleep;"), 1);
}

START_TEST(tracepoints_are_counted_and_listed)
{
    mount_tracefs();
    json_t *stat =
        run_json(STAT("-e", NAP, "-e", "sched:sched_process_fork", TALLIED, "naps", "20"));
    ck_assert_double_eq(count_of(stat, NAP), TALLIED_TASKS * 20);
    ck_assert_double_eq(count_of(stat, "sched:sched_process_fork"), TALLIED_TASKS - 1);
    assert_contains(run_ok(SPROF("list", "sched:*switch")).out,
                    "sched:sched_switch               tracepoint yes");
    struct outcome unknown = run_program(SPROF("stat", "-e", "sched:absent", "true"));
    assert_contains(unknown.err, "sprof list 'sched:*'");
    struct child user = start_program(SPROF("stat", "-e", NAP, "true"), become_nobody);
    assert_contains(finish_program(&user).err, "Run as root");
}

START_TEST(switches_are_sampled_beside_a_probe)
{
    mount_tracefs();
    const struct recorded *recorded =
        record_ok(SPROF("record", "-e", PROBE ",sched:sched_switch", TALLIED, "calls", "20"));
    ck_assert_uint_eq(event_samples(recorded, 0), TALLIED_TASKS * 20);
    ck_assert_uint_gt(event_samples(recorded, 1), 0);
    const char *folded = run_ok(SPROF("export", "--format", "folded")).out;
    ck_assert_double_eq(share_matching(folded, ";work;often;probed$"), 0.75);
}

void add_tests(TCase *tests)
{
    add_probe_tests(tests);
    tcase_add_test(tests, without_tracefs_sprof_says_how_to_mount_it);
    tcase_add_test(tests, a_tracepoint_samples_every_occurrence);
    tcase_add_test(tests, tracepoints_are_counted_and_listed);
    tcase_add_test(tests, switches_are_sampled_beside_a_probe);
}
