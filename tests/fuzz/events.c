/* What -e takes, planned on a model of each kind of machine. */
#include "event/models.h"
#include "fuzz/target.h"

static bool run(const uint8_t *data, size_t size)
{
    if (size == 0)
        return false;
    char *list = text_copy(data + 1, size - 1);
    struct sprof_trial attempt;
    sprof_trial_run(&attempt, model_of((struct machine){.cpu = data[0] % CPU_MODEL_COUNT}), list,
                    (struct sprof_record_options){.max_callers = SPROF_WHOLE_STACK});
    bool opens = attempt.opens;
    promise(opens ? attempt.run.event_count > 0 : attempt.refusal.message[0] != '\0');
    sprof_trial_clear(&attempt);
    free(list);
    return opens;
}

static void make_seeds(void)
{
    static const char *const lists[] = {"cs",
                                        "r1a8",
                                        "cycles:pp,Cache-Misses:U",
                                        "{cycles,instructions}:u",
                                        "faults/period=10k/u, cpu-clock:u/freq=99/",
                                        "l1-dcache-load-misses,r00c4:uH",
                                        "cpu/event=0xd1,umask=32,inv,name='a,b'/k",
                                        "cpu_core/cycles/,software/config=2/",
                                        "CPU/Mem-Loads,UMASK=2/",
                                        "skl::UOPS_ISSUED:ANY:u:c=2:i:freq=50"};
    for (size_t i = 0; i < SPROF_COUNT_OF(lists); i++) {
        char seed[128];
        for (int cpu = SKYLAKE; cpu <= ALDER_LAKE; cpu++)
            add_seed(seed, snprintf(seed, sizeof(seed), "%c%s", cpu, lists[i]));
    }
}

const struct fuzz_target fuzz_events = {"events", make_seeds, run, 600};
