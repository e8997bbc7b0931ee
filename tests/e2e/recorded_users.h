/* Runs a test as an ordinary user and, in a suite that root runs, as root too. */
#ifndef SPROF_TESTS_RECORDED_USERS_H
#define SPROF_TESTS_RECORDED_USERS_H

#include <check.h>

#include "e2e/recorded_targets.h"

/* Adds a test that runs `cases` times for each user. It begins with choose_user(_i). */
void add_for_each_user(TCase *tests, const TTest *test, int cases);

/* Returns the case's number. The functions below then act for the user chosen. */
int choose_user(int index);

bool user_is_root(void);
const char *user_name(void);

struct child start_as_user(const char *const argv[]);

/* Asserts exit status 0. */
struct outcome run_as_user_ok(const char *const argv[]);

/* As start_target and start_recording. */
struct child start_target_as_user(const char *const argv[]);
struct child start_recording_as_user(const char *const argv[]);

#endif
