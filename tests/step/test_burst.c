#include <signal.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness/suite.h"
#include "step/attempt.h"
#include "step/task_state.h"
#include "support/vec.h"

#if defined(__x86_64__)
/* Each round takes the branches at the labels `from_N`, in order, and no others. */
__asm__(".text\n"
        "known_loop: to_4: lea -64(%rsp), %rdi; mov $3, %ecx; rep stosb\n"
        "from_0: jmp to_0\n"
        "to_0: xor %eax, %eax; jnz known_loop\n"
        "from_1: jz to_1; ud2\n"
        "to_1: lea to_2(%rip), %rdx\n"
        "from_2: call *%rdx\n"
        "to_3: from_4: jmp to_4\n"
        "to_2: from_3: ret\n");
_Noreturn void known_loop(void);
extern const char from_0[], from_1[], from_2[], from_3[], from_4[];
extern const char to_0[], to_1[], to_2[], to_3[], to_4[];

static const struct {
    const char *from;
    const char *to;
    unsigned type;
} round_trip[] = {{from_0, to_0, PERF_BR_UNCOND},
                  {from_1, to_1, PERF_BR_COND},
                  {from_2, to_2, PERF_BR_IND_CALL},
                  {from_3, to_3, PERF_BR_RET},
                  {from_4, to_4, PERF_BR_UNCOND}};

static size_t place_of(uint64_t from)
{
    size_t place = 0;
    while (place < SPROF_COUNT_OF(round_trip) && (uintptr_t)round_trip[place].from != from)
        place++;
    return place;
}

static pid_t fork_mortal(void)
{
    pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    return child;
}

START_TEST(a_burst_is_the_exact_trace)
{
    pid_t child = fork_mortal();
    if (child == 0)
        known_loop();
    /* The first bursts may still be on their way to the loop. */
    struct sprof_burst burst;
    const struct perf_branch_entry *oldest = &burst.branches[SPROF_BURST_BRANCHES - 1];
    size_t first = SPROF_COUNT_OF(round_trip);
    while (first == SPROF_COUNT_OF(round_trip))
        if (attempt_burst(child, &burst) && burst.branch_count == SPROF_BURST_BRANCHES)
            first = place_of(oldest->from);
    for (size_t age = 0; age < SPROF_BURST_BRANCHES; age++) {
        size_t place = (first + SPROF_BURST_BRANCHES - 1 - age) % SPROF_COUNT_OF(round_trip);
        ck_assert_uint_eq(burst.branches[age].from, (uintptr_t)round_trip[place].from);
        ck_assert_uint_eq(burst.branches[age].to, (uintptr_t)round_trip[place].to);
        ck_assert_uint_eq(burst.branches[age].type, round_trip[place].type);
    }
    ck_assert_uint_eq(burst.ip, burst.branches[0].to);
    kill(child, SIGKILL);
}

START_TEST(a_sleeper_is_not_woken)
{
    int ends[2];
    ck_assert_int_eq(pipe(ends), 0);
    pid_t child = fork_mortal();
    if (child == 0) {
        int poller = epoll_create1(0);
        struct epoll_event event = {.events = EPOLLIN};
        epoll_ctl(poller, EPOLL_CTL_ADD, ends[0], &event);
        _exit(epoll_wait(poller, &event, 1, -1) == 1 ? 0 : 1);
    }
    for (struct sprof_task_stat state; sprof_procfs_stat(child, true, &state) && state.is_running;)
        usleep(1000);
    struct sprof_burst burst;
    for (int i = 0; i < 10; i++)
        ck_assert(!attempt_burst(child, &burst));
    ck_assert_int_eq(write(ends[1], "", 1), 1);
    int status;
    ck_assert_int_eq(waitpid(child, &status, WUNTRACED), child);
    ck_assert_int_eq(status, 0);
}
#endif

void add_tests(TCase *tests)
{
#if defined(__x86_64__)
    tcase_add_test(tests, a_burst_is_the_exact_trace);
    tcase_add_test(tests, a_sleeper_is_not_woken);
#else
    (void)tests;
    skip_suite("stepping is for x86-64");
#endif
}
