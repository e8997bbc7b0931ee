#include "host/errand.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "support/thread.h"

struct errand {
    void (*work)(void *state);
    void (*discard)(void *state);
    void *state;
    atomic_bool is_settled; /* by the end of the work, or of the caller's patience */
};

static void *run(void *context)
{
    struct errand *errand = context;
    errand->work(errand->state);
    if (atomic_exchange(&errand->is_settled, true)) {
        errand->discard(errand->state);
        free(errand);
    }
    return NULL;
}

bool sprof_run_errand(void (*work)(void *state), void (*discard)(void *state), void *state,
                      uint64_t patience_ns)
{
    struct errand *errand = malloc(sizeof(*errand));
    if (errand)
        *errand = (struct errand){.work = work, .discard = discard, .state = state};
    pthread_t thread;
    /* Without a thread to spare, an answer is worth the risk of waiting. */
    if (!errand || sprof_start_thread(&thread, run, errand) != 0) {
        free(errand);
        work(state);
        return true;
    }
    uint64_t due_ns = sprof_clock_ns(CLOCK_REALTIME) + patience_ns;
    const struct timespec due = {(time_t)(due_ns / SPROF_NS_PER_S),
                                 (long)(due_ns % SPROF_NS_PER_S)};
    if (pthread_timedjoin_np(thread, NULL, &due) != 0) {
        if (!atomic_exchange(&errand->is_settled, true)) {
            pthread_detach(thread);
            return false; /* NOLINT(clang-analyzer-unix.Malloc): the thread frees it */
        }
        pthread_join(thread, NULL);
    }
    free(errand);
    return true;
}
