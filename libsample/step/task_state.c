#include "step/task_state.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/clock.h"
#include "support/file.h"

enum {
    PATH_SIZE = 64,
    MAX_FILE_SIZE = 1 << 20,
    /* Fields of the stat file, numbered as in proc(5). */
    STATE_FIELD = 3,
    USER_TIME_FIELD = 14,
    THREAD_COUNT_FIELD = 20,
    START_TIME_FIELD = 22
};

char *sprof_task_file_read(int32_t tid, const char *name)
{
    char path[PATH_SIZE];
    snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", tid, tid, name);
    return sprof_read_file(path, MAX_FILE_SIZE, NULL);
}

static const char *stat_field(const char *stat, int number)
{
    /* The task's name, in brackets, may hold anything. */
    const char *before = strrchr(stat, ')');
    for (int i = STATE_FIELD; before && i <= number; i++)
        before = strchr(before + 1, ' ');
    return before ? before + 1 : "";
}

bool sprof_task_state_read(int32_t tid, struct sprof_task_state *state)
{
    char *stat = sprof_task_file_read(tid, "stat");
    if (!stat)
        return false;
    char letter = *stat_field(stat, STATE_FIELD);
    uint64_t tick_ns = SPROF_NS_PER_S / (uint64_t)sysconf(_SC_CLK_TCK);
    *state = (struct sprof_task_state){
        .is_running = letter == 'R',
        .has_ended = letter == 'Z' || letter == 'X',
        .has_siblings = strtol(stat_field(stat, THREAD_COUNT_FIELD), NULL, 10) > 1,
        .user_ns = strtoull(stat_field(stat, USER_TIME_FIELD), NULL, 10) * tick_ns,
        .birth = strtoull(stat_field(stat, START_TIME_FIELD), NULL, 10)};
    free(stat);
    return true;
}

uint64_t sprof_task_charged_ns(int32_t tid)
{
    char *times = sprof_task_file_read(tid, "schedstat");
    uint64_t charged_ns = times ? strtoull(times, NULL, 10) : 0;
    free(times);
    return charged_ns;
}

static bool take_set(const char *status, const char *key, uint64_t *set)
{
    const char *line = strstr(status, key);
    if (line)
        *set = strtoull(line + strlen(key), NULL, 16);
    return line != NULL;
}

bool sprof_task_signals_read(int32_t tid, struct sprof_task_signals *signals)
{
    char *status = sprof_task_file_read(tid, "status");
    bool found = status && take_set(status, "\nSigPnd:", &signals->pending) &&
                 take_set(status, "\nShdPnd:", &signals->pending_for_process) &&
                 take_set(status, "\nSigIgn:", &signals->ignored) &&
                 take_set(status, "\nSigCgt:", &signals->caught);
    free(status);
    return found;
}

bool sprof_task_could_wake_siblings(int32_t tid)
{
    char *children = sprof_task_file_read(tid, "children");
    bool has_children = children && children[0] != '\0';
    free(children);
    struct sprof_task_state state;
    struct sprof_task_signals signals;
    return has_children && sprof_task_state_read(tid, &state) && state.has_siblings &&
           sprof_task_signals_read(tid, &signals) && !(signals.caught & sprof_signal_bit(SIGCHLD));
}
