#include "e2e/recorded_users.h"

#include <sys/stat.h>
#include <unistd.h>

#include "harness/suite.h"

static bool is_root;

static int user_count(void)
{
    return geteuid() == 0 ? 2 : 1;
}

void add_for_each_user(TCase *tests, const TTest *test, int cases)
{
    if (geteuid() != 0)
        skip_part("the cases for root need root");
    tcase_add_loop_test(tests, test, 0, cases * user_count());
}

int choose_user(int index)
{
    is_root = index % user_count() == 1;
    ck_assert_int_eq(chmod(".", 0777), 0);
    return index / user_count();
}

bool user_is_root(void)
{
    return is_root;
}

const char *user_name(void)
{
    return is_root ? "root" : "an ordinary user";
}

static void become_user(void)
{
    if (!is_root && geteuid() == 0)
        become_nobody();
}

struct child start_as_user(const char *const argv[])
{
    return start_program(argv, become_user);
}

struct outcome run_as_user_ok(const char *const argv[])
{
    struct child child = start_as_user(argv);
    struct outcome outcome = finish_program(&child);
    ck_assert_msg(outcome.status == 0, "as %s, %s exited with %d: %.2000s", user_name(), argv[0],
                  outcome.status, outcome.err);
    return outcome;
}

struct child start_target_as_user(const char *const argv[])
{
    struct child target = start_as_user(argv);
    await_output(&target, "ready");
    return target;
}

struct child start_recording_as_user(const char *const argv[])
{
    return start_recording(argv, become_user);
}
