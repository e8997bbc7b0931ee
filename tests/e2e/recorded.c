#include "e2e/recorded.h"

#include <check.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/clock.h"
#include "support/file.h"

static bool take_sample(void *context, const struct sprof_sample *sample, struct sprof_error *error)
{
    struct recorded *recorded = context;
    size_t count = recorded->samples.count;
    if (count > 0 && recorded->samples.items[count - 1].time_ns > sample->time_ns)
        return sprof_fail(error, "sample %zu is out of time order", count);
    return sprof_vec_push(&recorded->samples, *sample) || sprof_out_of_memory(error);
}

const struct recorded *read_recorded(const char *path)
{
    struct recorded *recorded = keep(calloc(1, sizeof(*recorded)));
    recorded->catalog = keep(sprof_catalog_new());
    struct sprof_error error;
    bool read = sprof_read(path, NULL, recorded->catalog, &recorded->run,
                           (struct sprof_sink){recorded, take_sample}, &error);
    ck_assert_msg(read, "%s", error.message);
    return recorded;
}

static const char *thread_of(const struct sprof_catalog *catalog, const struct sprof_sample *sample)
{
    return sprof_catalog_thread(catalog, sample->thread)->name;
}

static const char *module_of(const struct sprof_catalog *catalog, const struct sprof_sample *sample)
{
    uint32_t leaf = sprof_catalog_stack(catalog, sample->stack)->location;
    uint32_t module = sprof_catalog_location(catalog, leaf)->module;
    return sprof_module_name(sprof_catalog_module(catalog, module));
}

static double sum_ms(const struct recorded *recorded, const char *name,
                     const char *(*name_of)(const struct sprof_catalog *,
                                            const struct sprof_sample *))
{
    double ns = 0;
    for (size_t i = 0; i < recorded->samples.count; i++) {
        const struct sprof_sample *sample = &recorded->samples.items[i];
        if (sample->event == 0 && strcmp(name_of(recorded->catalog, sample), name) == 0)
            ns += (double)sample->weight;
    }
    return ns / SPROF_NS_PER_MS;
}

double thread_ms(const struct recorded *recorded, const char *thread_name)
{
    return sum_ms(recorded, thread_name, thread_of);
}

double module_ms(const struct recorded *recorded, const char *module_name)
{
    return sum_ms(recorded, module_name, module_of);
}

double tally_ms(const struct recorded *recorded, enum sprof_run_tally tally)
{
    ck_assert_msg(recorded->run.tallies[tally].known, "tally %d is unknown", tally);
    return (double)recorded->run.tallies[tally].value / SPROF_NS_PER_MS;
}

size_t event_samples(const struct recorded *recorded, uint32_t event)
{
    size_t count = 0;
    for (size_t i = 0; i < recorded->samples.count; i++)
        count += recorded->samples.items[i].event == event;
    return count;
}

double whole_stack_share(const struct recorded *recorded)
{
    double whole = 0;
    for (size_t i = 0; i < recorded->samples.count; i++)
        whole += sprof_catalog_stack_end(recorded->catalog, recorded->samples.items[i].stack) ==
                 SPROF_STACK_WHOLE;
    return whole / (double)recorded->samples.count;
}

struct child start_recording(const char *const argv[], void (*prepare)(void))
{
    struct child sprof = start_program(argv, prepare);
    while (access("sprof.data", F_OK) != 0) {
        siginfo_t ended = {0};
        waitid(P_PID, sprof.pid, &ended, WEXITED | WNOHANG | WNOWAIT);
        if (ended.si_pid != 0)
            ck_abort_msg("sprof did not attach: %s", finish_program(&sprof).err);
        usleep(1000);
    }
    return sprof;
}

struct child start_attached(const char *flag, pid_t id, const char *event)
{
    char id_text[16];
    snprintf(id_text, sizeof(id_text), "%d", id);
    return start_recording(SPROF("record", "-e", event, flag, id_text), NULL);
}

static double stolen_before_ms;

double stolen_ms(void)
{
    enum {
        STEAL_COLUMN = 8
    };
    char *field = (char *)keep(sprof_read_file("/proc/stat", SIZE_MAX / 2, NULL)) + strlen("cpu");
    double ticks = 0;
    for (int i = 0; i < STEAL_COLUMN; i++)
        ticks = strtod(field, &field);
    return ticks * 1000 / (double)sysconf(_SC_CLK_TCK) - stolen_before_ms;
}

void start_counting_stolen_time(void)
{
    stolen_before_ms += stolen_ms();
}

double share_tolerance(double ms)
{
    return 1 + 100 * (stolen_ms() + 10) / ms;
}
