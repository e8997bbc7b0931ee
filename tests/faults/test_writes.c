/* Fails each of sprof's writes in turn, once or from then on. A seccomp filter hands them to the
 * test, since a preloaded library would miss those of stdio. */
#include <errno.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "faults/scene.h"
#include "harness/suite.h"
#include "support/vec.h"

#define HAND_OVER(call)                                                                            \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),                                               \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF)

static atomic_int listener;
static atomic_ulong writes, first_failed, last_failed;

/* Of a file, by sprof itself, and not a message. */
static bool may_fail(const struct seccomp_notif *call)
{
    char path[64];
    struct stat file;
    struct stat program;
    struct stat sprof;
    snprintf(path, sizeof(path), "/proc/%u/fd/%d", call->pid, (int)call->data.args[0]);
    if (call->data.args[0] == STDERR_FILENO || stat(path, &file) != 0 || !S_ISREG(file.st_mode))
        return false;
    snprintf(path, sizeof(path), "/proc/%u/exe", call->pid);
    return stat(path, &program) == 0 && stat(SPROF_PROGRAM, &sprof) == 0 &&
           program.st_dev == sprof.st_dev && program.st_ino == sprof.st_ino;
}

/* Check writes at each assertion, so there is none here. */
static void *answer_calls(void *unused)
{
    while (listener == 0)
        usleep(1000);
    for (;;) {
        struct seccomp_notif call = {0};
        if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
            continue;
        unsigned long number = last_failed > 0 && may_fail(&call) ? ++writes : 0;
        bool fails = number >= first_failed && number <= last_failed;
        ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND,
              &(struct seccomp_notif_resp){.id = call.id,
                                           .error = fails ? -ENOSPC : 0,
                                           .flags = fails ? 0 : SECCOMP_USER_NOTIF_FLAG_CONTINUE});
    }
    return unused;
}

/* The filter holds for this thread and the programs that it starts. */
static void intercept_writes(void)
{
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        HAND_OVER(SYS_write),
        HAND_OVER(SYS_writev),
        HAND_OVER(SYS_pwrite64),
        HAND_OVER(SYS_sendfile),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    first_failed = 1;
    pthread_t thread;
    ck_assert_int_eq(pthread_create(&thread, NULL, answer_calls, NULL), 0);
    ck_assert_int_eq(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                            &(struct sock_fprog){SPROF_COUNT_OF(filter), filter});
    ck_assert_int_gt(listener, 0);
}

/* False when sprof made fewer writes than `first`. */
static bool try_failing(const struct scene *scene, unsigned long first, unsigned long last)
{
    clear_scene(scene);
    if (scene->records)
        run_ok(ARGV("rm", "-rf", ".cache"));
    writes = 0;
    first_failed = first;
    last_failed = last;
    struct outcome outcome = run_program(scene->argv);
    last_failed = 0;
    const char *misdeed = misdeed_in(scene, outcome, "No space left");
    ck_assert_msg(!misdeed, "%s, failing writes %lu to %lu: %s: %.1000s", scene->argv[1], first,
                  last, misdeed, outcome.err);
    return writes >= first;
}

START_TEST(a_failed_write_is_reported)
{
    struct scene scene = set_scene(_i);
    intercept_writes();
    unsigned long number = 1;
    while (try_failing(&scene, number, number))
        try_failing(&scene, number++, ULONG_MAX);
    ck_assert_uint_gt(number, 1);
}

START_TEST(an_export_that_is_cut_short_leaves_nothing)
{
    set_scene(1);
    struct outcome outcome = run_program(
        ARGV("sh", "-c", "trap '' XFSZ; ulimit -f 8; exec \"$0\" export --format html -o page",
             SPROF_PROGRAM));
    ck_assert_int_eq(outcome.status, 1);
    assert_contains(outcome.err, "cannot write page: File too large");
    ck_assert_int_ne(access("page", F_OK), 0);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, an_export_that_is_cut_short_leaves_nothing);
    tcase_add_loop_test(tests, a_failed_write_is_reported, 0, SCENE_COUNT);
}
