#include "e2e/tmux.h"

#include <check.h>
#include <poll.h>
#include <regex.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/files.h"
#include "support/clock.h"

#define PATIENCE_NS (20 * SPROF_NS_PER_S)

enum {
    POLL_INTERVAL_MS = 20
};

static struct child server;

static void pause_before(uint64_t deadline_ns, const char *wanted, const char *seen)
{
    ck_assert_msg(sprof_clock_ns(CLOCK_MONOTONIC) < deadline_ns, "no \"%s\" in:\n%.3000s", wanted,
                  seen);
    poll(NULL, 0, POLL_INTERVAL_MS);
}

void start_terminal(void)
{
    setenv("LC_ALL", "C.UTF-8", 1);
    setenv("SPROF", SPROF_PROGRAM, 1);
    setenv("TASKS", WORKLOAD("tasks"), 1);
    unsetenv("NO_COLOR");
    put_text_file("tmux.conf", "set -g status off\nset -g default-terminal screen\n");
    server = start_program(ARGV("tmux", "-u", "-D", "-f", "tmux.conf", "-S", "./socket"), NULL);
    uint64_t deadline_ns = sprof_clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
    while (run_program(ARGV("tmux", "-N", "-S", "./socket", "list-sessions")).status != 0)
        pause_before(deadline_ns, "server", "tmux");
    /* Unlike bash, dash leaves the terminal's modes as a job has left them. */
    TMUX("new-session", "-d", "-x", "120", "-y", "30", "env", "PS1=[$?]> ", "dash", "-i");
    await_screen("^\\[0]>");
    type_line("stty -g >modes; echo saved");
    await_screen("^saved");
}

void end_terminal(void)
{
    TMUX("kill-server");
    finish_program(&server);
}

void type_line(const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof(line), format, arguments);
    va_end(arguments);
    press(line, "Enter");
}

double await_screen(const char *pattern)
{
    regex_t regex;
    ck_assert_int_eq(regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE), 0);
    uint64_t deadline_ns = sprof_clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
    for (;;) {
        const char *screen = TMUX("capture-pane", "-p").out;
        regmatch_t groups[2];
        if (regexec(&regex, screen, 2, groups, 0) == 0) {
            regfree(&regex);
            return groups[1].rm_so >= 0 ? strtod(screen + groups[1].rm_so, NULL) : 0;
        }
        pause_before(deadline_ns, pattern, screen);
    }
}

void await_restored_terminal(int status)
{
    static int checks;
    char pattern[64];
    snprintf(pattern, sizeof(pattern), "\\[%d]> *$", status);
    await_screen(pattern);
    ck_assert_str_eq(TMUX("display", "-p", "#{alternate_on}#{cursor_flag}#{keypad_flag}").out,
                     "010\n");
    type_line("stty -g | cmp - modes && echo same modes %d", ++checks);
    snprintf(pattern, sizeof(pattern), "^same modes %d", checks);
    await_screen(pattern);
}
