#include <semaphore.h>

#include "harness/suite.h"
#include "host/errand.h"

static sem_t may_end;
static sem_t discarded;

static void work(void *state)
{
    sem_wait(&may_end);
    *(int *)state = 1;
}

static void discard(void *state)
{
    (void)state;
    sem_post(&discarded);
}

START_TEST(a_stuck_errand_is_left_behind_and_cleans_up_after_itself)
{
    static int state;
    ck_assert(!sprof_run_errand(work, discard, &state, SPROF_NS_PER_MS));
    ck_assert_int_ne(sem_trywait(&discarded), 0);
    sem_post(&may_end);
    sem_wait(&discarded);
    ck_assert_int_eq(state, 1);
}

START_TEST(a_prompt_errand_leaves_its_state_to_the_caller)
{
    int state = 0;
    sem_post(&may_end);
    ck_assert(sprof_run_errand(work, discard, &state, 60 * SPROF_NS_PER_S));
    ck_assert_int_eq(state, 1);
    ck_assert_int_ne(sem_trywait(&discarded), 0);
}

void add_tests(TCase *tests)
{
    sem_init(&may_end, 0, 0);
    sem_init(&discarded, 0, 0);
    tcase_add_test(tests, a_stuck_errand_is_left_behind_and_cleans_up_after_itself);
    tcase_add_test(tests, a_prompt_errand_leaves_its_state_to_the_caller);
}
