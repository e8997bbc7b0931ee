#include "probe/keeper.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/kcmp.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "bpf/program.h"
#include "procfs/procfs.h"
#include "support/file.h"
#include "support/map.h"

enum {
    TRACED_EVENTS = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE |
                    PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT,
    EVENT_SHIFT = 8,
    PATH_SIZE = 32,
    MOST_CLOSERS = 64,
    CLOSER_STACK_SIZE = 256 << 10
};

/* A probe is hit by whatever shares its bearer's memory. */
struct probed_process {
    int32_t bearer; /* 0 while the process has no probes of its own */
    SPROF_VEC(int) links;
};

struct keeper {
    int socket_fd;
    int program_fd;
    const sprof_probe_sites *sites;
    struct sprof_probe_gaps *gaps;
    struct sprof_map processes;
    int disposal[2]; /* a pipe of descriptors to close */
    size_t closer_count;
};

/* The threads that close outlive the one that traces. */
static struct keeper keeper;

static void *close_links(void *unused)
{
    for (int fd; read(keeper.disposal[0], &fd, sizeof(fd)) == sizeof(fd);)
        close(fd);
    /* Past the handlers that sprof has for its own exit. */
    syscall(SYS_exit, EXIT_SUCCESS);
    return unused;
}

/* Removing a probe waits for every CPU. No stopped tracee may wait for that, and many can share one
 * wait. The process ends with the last of these threads. */
static bool add_closer(void)
{
    pthread_attr_t settings;
    pthread_attr_init(&settings);
    pthread_attr_setdetachstate(&settings, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&settings, CLOSER_STACK_SIZE);
    pthread_t closer;
    errno = pthread_create(&closer, &settings, close_links, NULL);
    keeper.closer_count += errno == 0;
    pthread_attr_destroy(&settings);
    return errno == 0;
}

static void remove_probes(struct probed_process *process)
{
    for (size_t i = 0; i < process->links.count; i++) {
        if (keeper.closer_count < MOST_CLOSERS)
            add_closer();
        if (write(keeper.disposal[1], &process->links.items[i], sizeof(int)) < 0)
            close(process->links.items[i]);
    }
    sprof_vec_free(&process->links);
    process->bearer = 0;
}

static int open_site(const struct sprof_probe_site *site, int32_t tid)
{
    return sprof_this_system.open_event(NULL, &site->attr, tid, SPROF_ANY_CPU);
}

/* These return 0 or the errno. */

static int set_probes(struct probed_process *process, int32_t tid)
{
    remove_probes(process);
    process->bearer = tid;
    if (!sprof_vec_reserve(&process->links, keeper.sites->count))
        return ENOMEM;
    for (size_t i = 0; i < keeper.sites->count; i++) {
        const struct sprof_probe_site *site = &keeper.sites->items[i];
        int fd = open_site(site, tid);
        if (fd < 0)
            return -fd;
        int link = sprof_bpf_link_probe(keeper.program_fd, fd, site->event);
        close(fd);
        if (link < 0)
            return -link;
        process->links.items[process->links.count++] = link;
    }
    return 0;
}

static bool is_live(int32_t tid)
{
    struct sprof_task_stat state;
    return sprof_procfs_stat(tid, true, &state) && !state.is_exiting;
}

static int set_probes_on_any_thread(struct probed_process *process, int32_t pid, int32_t except)
{
    sprof_id_list tids = {0};
    int error_number = sprof_procfs_threads(pid, &tids) || errno != ENOMEM ? ESRCH : ENOMEM;
    for (size_t i = 0; error_number == ESRCH && i < tids.count; i++)
        if (tids.items[i] != except && is_live(tids.items[i]))
            error_number = set_probes(process, tids.items[i]);
    sprof_vec_free(&tids);
    return error_number;
}

static int32_t tracer_of(int32_t tid)
{
    char *status = sprof_procfs_read_thread(tid, "status");
    const char *field = sprof_procfs_field(status, "\nTracerPid:");
    int32_t tracer = field ? (int32_t)strtol(field, NULL, 10) : 0;
    free(status);
    return tracer;
}

/* Seizing stops no thread. EBUSY when another program traces it. */
static int seize(int32_t tid, bool *is_new)
{
    if (ptrace(PTRACE_SEIZE, tid, 0, TRACED_EVENTS) == 0) {
        *is_new = true;
        return 0;
    }
    int32_t tracer = tracer_of(tid);
    if (tracer == getpid() || !is_live(tid))
        return 0;
    return tracer != 0 ? EBUSY : EPERM;
}

static int seize_threads(int32_t pid)
{
    int error_number = 0;
    for (bool found_new = true; found_new && error_number == 0;) {
        found_new = false;
        sprof_id_list tids = {0};
        if (!sprof_procfs_threads(pid, &tids) && errno == ENOMEM)
            error_number = ENOMEM;
        for (size_t i = 0; error_number == 0 && i < tids.count; i++)
            error_number = seize(tids.items[i], &found_new);
        sprof_vec_free(&tids);
    }
    return error_number;
}

/* As after vfork. The parent's probes serve such a child until its exec. */
static bool borrows_memory(int32_t pid)
{
    struct sprof_task_stat state;
    return sprof_procfs_stat(pid, false, &state) &&
           syscall(SYS_kcmp, pid, state.parent, KCMP_VM, 0, 0) == 0;
}

static int admit(int32_t pid, bool awaits_exec)
{
    bool is_new;
    struct probed_process *process = sprof_map_put(&keeper.processes, &pid, sizeof(pid), &is_new);
    if (!process)
        return ENOMEM;
    if (!is_new || awaits_exec || borrows_memory(pid))
        return 0;
    int error_number = set_probes_on_any_thread(process, pid, 0);
    return error_number == ESRCH ? 0 : error_number;
}

static void note_failure(int error_number)
{
    if (error_number != 0 && error_number != ESRCH)
        keeper.gaps->error_number = error_number;
}

static struct probed_process *find_process(int32_t pid)
{
    return sprof_map_find(&keeper.processes, &pid, sizeof(pid));
}

/* Only the thread that made the call survives an exec, and it takes the process's id. */
static void follow_exec(int32_t pid)
{
    unsigned long former_tid = 0;
    ptrace(PTRACE_GETEVENTMSG, pid, 0, &former_tid);
    struct probed_process *process = find_process(pid);
    if (process && process->bearer == (int32_t)former_tid)
        process->bearer = pid;
    else if (process)
        note_failure(set_probes(process, pid));
}

static bool exits_alone(int32_t tid)
{
    char *call = sprof_procfs_read_thread(tid, "syscall");
    bool is_alone = call && strtol(call, NULL, 10) == SYS_exit;
    free(call);
    return is_alone;
}

static void follow_exit(int32_t tid)
{
    int32_t pid = sprof_procfs_process_of(tid);
    struct probed_process *process = find_process(pid);
    if (!process || process->bearer != tid || !exits_alone(tid))
        return;
    int error_number = set_probes_on_any_thread(process, pid, tid);
    note_failure(error_number);
    if (error_number == 0)
        keeper.gaps->had_to_move = true;
}

static void resume(int32_t tid, int status)
{
    int event = status >> EVENT_SHIFT;
    int signal_number = status & ((1 << EVENT_SHIFT) - 1);
    /* After an exec that changed a thread's id, the kernel refuses all requests until this. */
    if (event == PTRACE_EVENT_EXEC)
        waitpid(tid, NULL, __WALL | WNOHANG);
    if (event == PTRACE_EVENT_STOP && sprof_procfs_process_of(tid) == tid)
        note_failure(admit(tid, false));
    else if (event == PTRACE_EVENT_EXEC)
        follow_exec(tid);
    else if (event == PTRACE_EVENT_EXIT)
        follow_exit(tid);
    /* A process that a signal has stopped must stay so. */
    if (event == PTRACE_EVENT_STOP && signal_number != SIGTRAP)
        ptrace(PTRACE_LISTEN, tid, 0, 0);
    else
        ptrace(PTRACE_CONT, tid, 0, event == 0 ? (long)signal_number : 0L);
}

static void bury(int32_t tid)
{
    waitpid(tid, NULL, __WALL | WNOHANG);
    struct probed_process *process = find_process(tid);
    if (!process)
        return;
    remove_probes(process);
    sprof_map_remove(&keeper.processes, process);
}

/* A stop is only looked at, so that the kernel still delivers its signal if the keeper dies. False
 * when no tracee needs anything. */
static bool serve_tracee(void)
{
    siginfo_t change = {0};
    if (waitid(P_ALL, 0, &change, WEXITED | WSTOPPED | WNOHANG | WNOWAIT | __WALL) != 0 ||
        change.si_pid == 0)
        return false;
    if (change.si_code == CLD_TRAPPED || change.si_code == CLD_STOPPED)
        resume(change.si_pid, change.si_status);
    else
        bury(change.si_pid);
    return true;
}

static bool answer(int error_number)
{
    return send(keeper.socket_fd, &error_number, sizeof(error_number), MSG_NOSIGNAL) > 0;
}

/* False when sprof has gone. */
static bool serve_sprof(void)
{
    struct sprof_probe_order order;
    if (recv(keeper.socket_fd, &order, sizeof(order), 0) != sizeof(order))
        return false;
    int error_number = seize_threads(order.pid);
    return answer(error_number != 0 ? error_number : admit(order.pid, order.awaits_exec));
}

static void serve(int child_fd)
{
    for (;;) {
        struct pollfd watches[] = {{keeper.socket_fd, POLLIN, 0}, {child_fd, POLLIN, 0}};
        poll(watches, SPROF_COUNT_OF(watches), serve_tracee() ? 0 : -1);
        struct signalfd_siginfo taken;
        if ((watches[1].revents != 0 && read(child_fd, &taken, sizeof(taken)) < 0) ||
            (watches[0].revents != 0 && !serve_sprof()))
            return;
    }
}

/* Holds the file, so that no other can take its place. The kernel passes over an instruction that
 * it cannot probe when a file is mapped later, and refuses only if it is mapped now. */
static int try_site(struct sprof_probe_site *site)
{
    int file_fd = open(site->path, O_RDONLY | O_CLOEXEC);
    char *path = file_fd >= 0 ? malloc(PATH_SIZE) : NULL;
    if (!path)
        return errno;
    snprintf(path, PATH_SIZE, "/proc/self/fd/%d", file_fd);
    site->path = path;
    site->attr.uprobe_path = (uintptr_t)path;
    size_t size = site->attr.probe_offset + 1;
    void *code = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, file_fd, 0);
    if (code == MAP_FAILED)
        return errno;
    int fd = open_site(site, SPROF_THIS_THREAD);
    if (fd >= 0)
        close(fd);
    munmap(code, size);
    return fd < 0 ? -fd : 0;
}

/* It must hold nothing of sprof's, such as a lock or a pipe, and heed no signal meant for that. */
static void stand_apart(int first_fd, int second_fd)
{
    unsigned low = (unsigned)SPROF_MIN(first_fd, second_fd);
    unsigned high = (unsigned)SPROF_MAX(first_fd, second_fd);
    if (low > 0)
        close_range(0, low - 1, 0);
    close_range(low + 1, high - 1, 0);
    close_range(high + 1, ~0U, 0);
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    setpgid(0, 0);
    prctl(PR_SET_NAME, "probe-keeper");
    sprof_raise_descriptor_limit();
}

_Noreturn void sprof_keep_probes(int socket_fd, int program_fd, sprof_probe_sites *sites,
                                 struct sprof_probe_gaps *gaps)
{
    stand_apart(socket_fd, program_fd);
    keeper = (struct keeper){
        socket_fd, program_fd, sites, gaps, SPROF_MAP_OF(struct probed_process), {-1, -1}, 0};
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    int child_fd = signalfd(-1, &child, 0);
    if (child_fd < 0 || pipe(keeper.disposal) != 0 || !add_closer()) {
        answer(errno);
        _exit(EXIT_FAILURE);
    }
    for (size_t i = 0; i < sites->count; i++) {
        int error_number = try_site(&sites->items[i]);
        if (!answer(error_number) || error_number != 0)
            _exit(EXIT_FAILURE);
    }
    serve(child_fd);
    for (size_t i = 0; i < sprof_map_count(&keeper.processes); i++)
        remove_probes(sprof_map_at(&keeper.processes, i));
    close(keeper.disposal[1]);
    /* The end of this thread lets all tracees go at once. */
    for (;;)
        syscall(SYS_exit, EXIT_SUCCESS);
}
