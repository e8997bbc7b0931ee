/* Loads whose rhythm can mislead a timer, as root and as an ordinary user. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "e2e/recorded_loads.h"
#include "e2e/recorded_parts.h"
#include "harness/suite.h"
#include "procfs/procfs.h"

static void lead_a_group_without_bpf(void)
{
    setpgid(0, 0);
    refuse_bpf();
}

/* Only the thread that runs the bursts may take the signal, which it does between them. */
START_TEST(ctrl_z_stops_the_recorder_but_not_through_its_main_thread)
{
    struct child target = start_target(ARGV(RHYTHMS, "ping-pong", "60000", "wait"));
    struct child sprof =
        start_recording(SPROF("record", "-p", id_text(target.pid)), lead_a_group_without_bpf);
    kill(target.pid, SIGUSR1);
    char *blocked = sprof_procfs_field(keep(sprof_procfs_read(sprof.pid, "status")), "SigBlk:");
    ck_assert(strtoull(blocked, NULL, 16) >> (SIGTSTP - 1) & 1);
    for (int i = 0; i < 5; i++) {
        usleep(20000);
        int status;
        kill(sprof.pid, SIGTSTP);
        ck_assert(waitpid(sprof.pid, &status, WUNTRACED) == sprof.pid && WIFSTOPPED(status));
        kill(sprof.pid, SIGCONT);
    }
    kill(sprof.pid, SIGINT);
    finish_recording(&sprof);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, ctrl_z_stops_the_recorder_but_not_through_its_main_thread);
    tcase_add_checked_fixture(tests, start_counting_stolen_time, NULL);
    add_rhythm_tests(tests);
}
