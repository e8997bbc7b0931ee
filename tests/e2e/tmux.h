/* An interactive shell in a private tmux server, which dies with the test. There, $SPROF is the
 * program and $TASKS the workload of that name. */
#ifndef SPROF_TESTS_E2E_TMUX_H
#define SPROF_TESTS_E2E_TMUX_H

#include "harness/program.h"

/* Runs a tmux command, which must succeed. */
#define TMUX(...) run_ok(ARGV("tmux", "-u", "-S", "./socket", __VA_ARGS__))

#define press(...) TMUX("send-keys", __VA_ARGS__)

void start_terminal(void);
void end_terminal(void);

void type_line(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Polls until the screen matches an extended regex, in which ^ and $ are a line's ends. Returns
 * the number in the pattern's first group, if any. */
double await_screen(const char *pattern);

/* Waits for the shell's prompt with that exit status, and asserts that the screen, cursor, keypad
 * and modes are as they were. */
void await_restored_terminal(int status);

#endif
