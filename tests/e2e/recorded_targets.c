#include "e2e/recorded_targets.h"

#include <check.h>
#include <errno.h>
#include <grp.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

const char *id_text(pid_t id)
{
    char *text;
    ck_assert_int_gt(asprintf(&text, "%d", id), 0);
    return keep(text);
}

struct child start_target(const char *const argv[])
{
    struct child target = start_program(argv, NULL);
    await_output(&target, "ready");
    return target;
}

void run_target(struct child *target)
{
    kill(target->pid, SIGUSR1);
    ck_assert_int_eq(finish_program(target).status, 0);
}

const struct recorded *finish_recording(struct child *sprof)
{
    struct outcome outcome = finish_program(sprof);
    ck_assert_msg(outcome.status == 0, "%s", outcome.err);
    return read_recorded("sprof.data");
}

void assert_refusal(struct outcome outcome, const char *cause)
{
    assert_contains(outcome.err, cause);
    ck_assert_int_eq(outcome.status, 1);
    ck_assert_str_eq(strchr(outcome.err, '\n'), "\n");
    ck_assert_int_ne(access("sprof.data", F_OK), 0);
}

void become_nobody(void)
{
    enum {
        NOBODY = 65534
    };
    if (setgroups(0, NULL) != 0 || setgid(NOBODY) != 0 || setuid(NOBODY) != 0)
        _exit(126);
}

void refuse_system_call(unsigned number, unsigned error_number)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error_number),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {SPROF_COUNT_OF(steps), steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
        _exit(126);
}

void refuse_bpf(void)
{
    refuse_system_call(SYS_bpf, EPERM);
}
