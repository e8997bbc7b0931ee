/* Drafts, on a file system with O_TMPFILE and on one without, and the lock on a name. */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/files.h"
#include "harness/program.h"
#include "harness/suite.h"
#include "support/draft.h"
#include "support/file.h"
#include "support/lock.h"
#include "support/vec.h"

static void refuse_tmpfile(void)
{
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_openat, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, O_TMPFILE & ~O_DIRECTORY, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EOPNOTSUPP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    struct sock_fprog filter = {SPROF_COUNT_OF(steps), steps};
    ck_assert_int_eq(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), 0);
    ck_assert_int_eq(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter), 0);
    ck_assert(open(".", O_TMPFILE | O_RDWR, 0600) < 0 && errno == EOPNOTSUPP);
}

static struct sprof_draft draft_of(const char *text, bool lacks_tmpfile)
{
    if (lacks_tmpfile)
        refuse_tmpfile();
    struct sprof_draft draft;
    ck_assert(sprof_draft_open(&draft, AT_FDCWD, NULL));
    ck_assert(sprof_write_all(draft.fd, text, strlen(text)));
    return draft;
}

static const char *listing(void)
{
    return run_ok(ARGV("ls", "-A")).out;
}

/* So no signal, SIGKILL included, can leave anything of it. */
START_TEST(a_draft_has_no_name_until_it_is_published)
{
    umask(0);
    put_text_file("a", "old");
    struct sprof_draft draft = draft_of("new", _i);
    ck_assert_str_eq(listing(), "a\n");
    ck_assert_str_eq(file_contents("a", NULL), "old");

    ck_assert(sprof_draft_publish(&draft, "a", "b"));
    ck_assert(sprof_write_all(draft.fd, "er", 2));
    ck_assert_str_eq(listing(), "a\nb\n");
    ck_assert_str_eq(file_contents("a", NULL), "newer");
    ck_assert_str_eq(file_contents("b", NULL), "old");
    ck_assert_str_eq(run_ok(ARGV("stat", "-c", "%a %h", "a")).out, "600 1\n");
}

START_TEST(a_failure_to_publish_leaves_everything_as_it_was)
{
    put_text_file("a", "old");
    ck_assert_int_eq(mkdir("folder", 0700), 0);
    struct sprof_draft draft = draft_of("new", _i);
    ck_assert(!sprof_draft_publish(&draft, "a", "folder") && errno == EISDIR);
    ck_assert_str_eq(listing(), "a\nfolder\n");
    ck_assert_str_eq(file_contents("a", NULL), "old");
}

START_TEST(publishing_replaces_a_link_and_not_its_target)
{
    put_text_file("target", "old");
    ck_assert_int_eq(symlink("target", "link"), 0);
    struct sprof_draft draft = draft_of("new", _i);
    ck_assert(sprof_draft_publish(&draft, "link", NULL));
    ck_assert_str_eq(run_ok(ARGV("cat", "target", "link")).out, "oldnew");
}

START_TEST(of_many_who_want_a_name_at_once_one_gets_it)
{
    enum {
        CONTENDERS = 8
    };
    int gate[2];
    int results[2];
    ck_assert(pipe(gate) == 0 && pipe(results) == 0);
    pid_t contenders[CONTENDERS];
    int lock_fd;
    for (int i = 0; i < CONTENDERS; i++) {
        contenders[i] = fork();
        ck_assert_int_ge(contenders[i], 0);
        if (contenders[i] > 0)
            continue;
        close(gate[1]);
        char won;
        (void)!read(gate[0], &won, 1);
        won = (char)sprof_lock_name(AT_FDCWD, "name", &lock_fd);
        (void)!write(results[1], &won, 1);
        pause();
    }
    close(gate[1]);
    int winners = 0;
    for (int i = 0; i < CONTENDERS; i++) {
        char won;
        ck_assert_int_eq(read(results[0], &won, 1), 1);
        winners += won;
    }
    ck_assert_int_eq(winners, 1);
    ck_assert(sprof_lock_name(AT_FDCWD, "another name", &lock_fd));
    for (int i = 0; i < CONTENDERS; i++)
        ck_assert(kill(contenders[i], SIGKILL) == 0 && waitpid(contenders[i], NULL, 0) > 0);
    ck_assert(sprof_lock_name(AT_FDCWD, "name", &lock_fd));
    ck_assert_str_eq(listing(), "");
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, a_draft_has_no_name_until_it_is_published, 0, 2);
    tcase_add_loop_test(tests, a_failure_to_publish_leaves_everything_as_it_was, 0, 2);
    tcase_add_loop_test(tests, publishing_replaces_a_link_and_not_its_target, 0, 2);
    tcase_add_loop_test(tests, of_many_who_want_a_name_at_once_one_gets_it, 0, 5);
}
