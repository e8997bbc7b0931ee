/* rhythms RHYTHM MS [wait]: shares about MS of CPU time between first_part and second_part, in a
 * rhythm that can mislead a timer, and prints what each took. With "wait", it starts at SIGUSR1. */
#include <pthread.h>

#include "parts.h"

/* Shorter than the default period. */
#define BRIEF_NS (500 * NS_PER_US)
/* Long beside the system calls that time a part. */
#define LEAST_NS (15 * NS_PER_US)

static const char *const names[] = {"first_part", "second_part", NULL};
DEFINE_PART(first_part, 0)
DEFINE_PART(second_part, 1)

static long total_ns;

static bool has_time_left(void)
{
    return part_ns[0] + part_ns[1] < total_ns;
}

static void *call(void *run)
{
    (*(void (**)(void))run)();
    return NULL;
}

static void run_thread(void (*run)(void))
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, call, (void *)&run) != 0)
        errx(1, "cannot start a thread");
    pthread_join(thread, NULL);
}

static void serve_request(void)
{
    first_part(BRIEF_NS);
    second_part(9 * BRIEF_NS);
}

static void thread_requests(void)
{
    while (has_time_left())
        run_thread(serve_request);
}

static void process_requests(void)
{
    while (has_time_left())
        run_process(serve_request);
}

static void do_nothing(void)
{
}

static void run_shell(void (*unused)(void))
{
    (void)unused;
    if (system(":") != 0) /* NOLINT(cert-env33-c): the call is the load */
        errx(1, "cannot run a shell");
}

static void work_between(void (*start)(void (*)(void)))
{
    while (part_ns[0] < total_ns / 2) {
        first_part(BRIEF_NS);
        start(do_nothing);
    }
    while (has_time_left())
        second_part(10 * NS_PER_MS);
}

static void between_threads(void)
{
    work_between(run_thread);
}

static void between_forks(void)
{
    work_between(run_process);
}

static void between_shells(void)
{
    work_between(run_shell);
}

/* The phase follows a clock, so it stays in step with a timer however long the loop runs. The wall
 * clock is that of a CPU's timer, and the thread's CPU time that of a thread's. */
static void keep_step(clockid_t clock, long period_ns)
{
    while (has_time_left()) {
        long phase_ns = clock_ns(clock) % period_ns;
        /* Half of what remains at a time, since the speed varies. */
        if (phase_ns < period_ns / 4)
            first_part((period_ns / 4 - phase_ns) / 2 + LEAST_NS);
        else
            second_part((period_ns - phase_ns) / 2 + LEAST_NS);
    }
}

static void step_999_hz(void)
{
    keep_step(CLOCK_MONOTONIC, 1000 * NS_PER_MS / 999);
}

static void step_1000_hz(void)
{
    keep_step(CLOCK_MONOTONIC, NS_PER_MS);
}

static void step_1998_hz(void)
{
    keep_step(CLOCK_MONOTONIC, 1000 * NS_PER_MS / 1998);
}

static void step_2000_hz(void)
{
    keep_step(CLOCK_MONOTONIC, NS_PER_MS / 2);
}

static void cpu_step_999_hz(void)
{
    keep_step(CLOCK_THREAD_CPUTIME_ID, 1000 * NS_PER_MS / 999);
}

static int pings[2];
static int pongs[2];

static void answer_pings(void)
{
    close(pings[1]);
    for (char ball; read(pings[0], &ball, 1) == 1;) {
        second_part(60 * NS_PER_US);
        if (write(pongs[1], &ball, 1) != 1)
            err(1, "write");
    }
}

static void ping_pong(void)
{
    stay_on_this_cpu();
    if (pipe(pings) != 0 || pipe(pongs) != 0)
        err(1, "pipe");
    pid_t partner = start_process(answer_pings);
    for (char ball = 0; has_time_left();) {
        first_part(20 * NS_PER_US);
        if (write(pings[1], &ball, 1) != 1 || read(pongs[0], &ball, 1) != 1)
            err(1, "the partner has gone");
    }
    close(pings[1]);
    waitpid(partner, NULL, 0);
}

static void steady(void)
{
    while (part_ns[0] < total_ns * 3 / 10)
        first_part(NS_PER_MS);
    while (has_time_left())
        second_part(NS_PER_MS);
}

/* Names itself in daemon.pid, and stays for a while after its work. */
static void late_daemon(void)
{
    if (daemon(1, 1) != 0)
        err(1, "daemon");
    FILE *file = fopen("daemon.pid", "w");
    if (!file || fprintf(file, "%d\n", getpid()) < 0 || fclose(file) != 0)
        err(1, "daemon.pid");
    usleep(700000);
    steady();
    print_parts(names);
    sleep(20);
    _exit(0);
}

static const struct {
    const char *name;
    void (*run)(void);
} rhythms[] = {
    {"thread-requests", thread_requests},
    {"process-requests", process_requests},
    {"between-threads", between_threads},
    {"between-forks", between_forks},
    {"between-shells", between_shells},
    {"step-999", step_999_hz},
    {"step-1000", step_1000_hz},
    {"step-1998", step_1998_hz},
    {"step-2000", step_2000_hz},
    {"cpu-step-999", cpu_step_999_hz},
    {"ping-pong", ping_pong},
    {"steady", steady},
    {"late-daemon", late_daemon},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; argc >= 3 && i < sizeof(rhythms) / sizeof(*rhythms); i++) {
        if (strcmp(argv[1], rhythms[i].name) != 0)
            continue;
        total_ns = atol(argv[2]) * NS_PER_MS;
        set_up_parts();
        if (argc > 3)
            await_go();
        rhythms[i].run();
        print_parts(names);
        return 0;
    }
    errx(2, "usage: rhythms RHYTHM MS [wait]");
}
