/* prefork MS: a server whose workers already run when it says "ready". At SIGUSR1 its processes
 * share about MS of CPU time, and it prints what each kind took. */
#include "parts.h"

enum {
    PASSING_WORKERS = 10
};

static const char *const names[] = {"in_master",         "in_child",       "in_grandchild",
                                    "in_passing_worker", "in_late_worker", NULL};
DEFINE_PART(in_master, 0)
DEFINE_PART(in_child, 1)
DEFINE_PART(in_grandchild, 2)
DEFINE_PART(in_passing_worker, 3)
DEFINE_PART(in_late_worker, 4)

static long tenth_ns;

/* Each of these pipes lets its readers on when its last writer closes it. */
static int all_started[2];
static int gate[2];

static void await_closing(const int ends[2])
{
    char byte;
    close(ends[1]);
    if (read(ends[0], &byte, 1) != 0)
        err(1, "read");
}

static void await_gate(void)
{
    close(all_started[1]);
    await_closing(gate);
}

static void child(void)
{
    await_gate();
    in_child(3 * tenth_ns);
}

static void grandchild(void)
{
    await_gate();
    in_grandchild(2 * tenth_ns);
}

static void passing_worker(void)
{
    in_passing_worker(2 * tenth_ns / PASSING_WORKERS);
}

static void manager(void)
{
    pid_t worker = start_process(grandchild);
    await_gate();
    for (int i = 0; i < PASSING_WORKERS; i++)
        run_process(passing_worker);
    waitpid(worker, NULL, 0);
}

static void late_worker(void)
{
    in_late_worker(2 * tenth_ns);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        errx(2, "usage: prefork MS");
    tenth_ns = atol(argv[1]) * NS_PER_MS / 10;
    set_up_parts();
    if (pipe(all_started) != 0 || pipe(gate) != 0)
        err(1, "pipe");
    start_process(child);
    start_process(manager);
    await_closing(all_started);
    await_go();
    close(gate[1]);
    in_master(tenth_ns);
    start_process(late_worker);
    while (wait(NULL) > 0)
        continue;
    print_parts(names);
    return 0;
}
