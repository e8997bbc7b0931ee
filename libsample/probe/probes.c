#include "probe/probes.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "event/trial.h"
#include "event/uprobe.h"
#include "probe/binary.h"

enum {
    KERNEL_ENOTSUPP = 524
};

static bool is_among(const struct sprof_probes *probes, const struct sprof_probe_site *site)
{
    for (size_t i = 0; i < probes->sites.count; i++) {
        const struct sprof_probe_site *other = &probes->sites.items[i];
        if (other->event == site->event && other->attr.probe_offset == site->attr.probe_offset)
            return true;
    }
    return false;
}

static bool find_probe(struct sprof_probes *probes, uint32_t event,
                       const struct sprof_target *target,
                       const struct sprof_record_options *options, struct sprof_error *error)
{
    if (target->kind != SPROF_TARGET_COMMAND && target->kind != SPROF_TARGET_PROCESSES)
        return sprof_fail(error, "probes are set in whole processes: give a command or -p");
    if (!options->find_entries)
        return sprof_fail(error, "the options have no find_entries");
    char place[SPROF_MAX_EVENT_NAME];
    snprintf(place, sizeof(place), "%s", probes->plan->events.items[event].probed_place);
    char *function = place;
    const char *binary = strsep(&function, ":");
    if (!sprof_vec_reserve(&probes->paths, probes->paths.count + 1))
        return sprof_out_of_memory(error);
    char *path = sprof_find_probed_binary(binary, target, probes->run, error);
    probes->paths.items[probes->paths.count++] = path;
    struct sprof_entry_points entries;
    if (!path || !options->find_entries(path, function, &entries, probes->run, error))
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        struct sprof_probe_site site = {
            sprof_uprobe_attr(&probes->plan->pmus, path, entries.offsets[i]), path, event};
        if (!is_among(probes, &site) && !sprof_vec_push(&probes->sites, site))
            return sprof_out_of_memory(error);
    }
    return true;
}

static bool blame(const struct sprof_probes *probes, uint32_t event, const char *cause,
                  struct sprof_error *error)
{
    return sprof_fail(error, "cannot set %s: %s", probes->plan->events.items[event].name, cause);
}

bool sprof_probes_find(struct sprof_probes *probes, const struct sprof_plan *plan,
                       const struct sprof_target *target,
                       const struct sprof_record_options *options, struct sprof_run *run,
                       struct sprof_error *error)
{
    probes->plan = plan;
    probes->run = run;
    for (uint32_t i = 0; i < plan->events.count; i++)
        if (plan->events.items[i].is_probe && plan->events.items[i].refusal == 0 &&
            !find_probe(probes, i, target, options, error))
            return blame(probes, i, error->message, error);
    return true;
}

bool sprof_can_probe(const char *name, struct sprof_record_options options, struct sprof_run *run,
                     struct sprof_error *refusal)
{
    struct sprof_trial trial;
    sprof_trial_run(&trial, &sprof_this_system, name, options);
    *refusal = trial.refusal;
    struct sprof_launch launch = {.program = ""};
    const struct sprof_target target = {.kind = SPROF_TARGET_COMMAND, .launch = &launch};
    struct sprof_probes probes = {0};
    bool can =
        trial.opens && sprof_probes_find(&probes, &trial.plan, &target, &options, run, refusal);
    sprof_probes_close(&probes);
    sprof_trial_clear(&trial);
    return can;
}

static int await_answer(const struct sprof_probes *probes)
{
    int error_number;
    ssize_t size =
        TEMP_FAILURE_RETRY(recv(probes->socket_fd, &error_number, sizeof(error_number), 0));
    return size == sizeof(error_number) ? error_number : EPIPE;
}

static bool start_keeper(struct sprof_probes *probes, int program_fd)
{
    void *shared = mmap(NULL, sizeof(*probes->gaps), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    probes->gaps = shared == MAP_FAILED ? NULL : shared;
    int ends[2];
    if (!probes->gaps || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    pid_t pid = fork();
    if (pid == 0)
        sprof_keep_probes(ends[1], program_fd, &probes->sites, probes->gaps);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return false;
    }
    probes->keeper = pid;
    probes->socket_fd = ends[0];
    return true;
}

bool sprof_probes_prepare(struct sprof_probes *probes, int program_fd, struct sprof_error *error)
{
    if (probes->sites.count > 0 && !start_keeper(probes, program_fd))
        return sprof_fail(error, "cannot start the process that holds the probes: %m");
    for (size_t i = 0; i < probes->sites.count; i++) {
        int error_number = await_answer(probes);
        bool is_unfit = error_number == KERNEL_ENOTSUPP || error_number == EOPNOTSUPP ||
                        error_number == ENOEXEC || error_number == EINVAL;
        if (error_number != 0)
            return blame(probes, probes->sites.items[i].event,
                         is_unfit ? "the kernel cannot probe its first instruction, or files of "
                                    "that file system"
                                  : strerror(error_number),
                         error);
    }
    return true;
}

static bool set_in_process(const struct sprof_probes *probes, struct sprof_probe_order order,
                           struct sprof_error *error)
{
    int error_number = send(probes->socket_fd, &order, sizeof(order), MSG_NOSIGNAL) < 0
                           ? errno
                           : await_answer(probes);
    const char *cause = strerror(error_number);
    if (error_number == EBUSY)
        cause = "sprof must trace it to follow its children, but a debugger, --branches step or "
                "another sprof's probe does so already";
    else if (error_number == EPERM)
        cause = "sprof must trace it to follow its children, which takes CAP_SYS_PTRACE and "
                "kernel.yama.ptrace_scope below 3";
    return error_number == 0 || sprof_fail(error, "cannot set probes in %d: %s", order.pid, cause);
}

bool sprof_probes_set(struct sprof_probes *probes, struct sprof_target *target,
                      struct sprof_error *error)
{
    /* Once a process is traced, the keeper hears of its children by itself. So the last search
     * that can matter is that for those born just before. */
    enum {
        MOST_SEARCHES = 4
    };
    size_t done = 0;
    for (int search = 0; probes->keeper != 0 && done < target->pids.count; search++) {
        for (; done < target->pids.count; done++) {
            struct sprof_probe_order order = {target->pids.items[done],
                                              target->kind == SPROF_TARGET_COMMAND};
            if (!set_in_process(probes, order, error))
                return false;
        }
        if (search < MOST_SEARCHES && !sprof_target_add_newcomers(target, probes->run, error))
            return false;
    }
    return true;
}

void sprof_probes_note_gaps(const struct sprof_probes *probes)
{
    if (probes->keeper == 0)
        return;
    if (poll(&(struct pollfd){.fd = probes->socket_fd}, 1, 0) > 0)
        sprof_run_note(probes->run, "calls were missed: the process that held the probes died");
    if (probes->gaps->error_number != 0)
        sprof_run_note(probes->run, "calls were missed: some new processes got no probes (%s)",
                       strerror(probes->gaps->error_number));
    if (probes->gaps->had_to_move)
        sprof_run_note(probes->run,
                       "a main thread ended before its process, and calls may have been counted "
                       "twice or missed while the probes moved to another");
}

void sprof_probes_close(struct sprof_probes *probes)
{
    if (probes->keeper != 0) {
        /* A copy of the descriptor in some child must not keep it open. */
        shutdown(probes->socket_fd, SHUT_RDWR);
        close(probes->socket_fd);
        TEMP_FAILURE_RETRY(waitpid(probes->keeper, NULL, 0));
    }
    if (probes->gaps)
        munmap(probes->gaps, sizeof(*probes->gaps));
    for (size_t i = 0; i < probes->paths.count; i++)
        free(probes->paths.items[i]);
    sprof_vec_free(&probes->paths);
    sprof_vec_free(&probes->sites);
    *probes = (struct sprof_probes){0};
}
