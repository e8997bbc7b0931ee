#include "faults/scene.h"

#include <stdlib.h>
#include <unistd.h>

#include "e2e/built.h"
#include "harness/random.h"

#define RECORD(output) "record", "-e", "cpu-clock:u", "-o", output, "./app", "15"
#define COMMAND(...)                                                                               \
    {                                                                                              \
        SPROF_PROGRAM, __VA_ARGS__, NULL                                                           \
    }

static const struct {
    const char *argv[10];
    const char *output;
} commands[SCENE_COUNT] = {
    {COMMAND(RECORD("out")), "out"},
    {COMMAND("report"), NULL},
    {COMMAND("report", "--by", "line", "--format", "json"), NULL},
    {COMMAND("export", "--format", "pprof", "-o", "out"), "out"},
    {COMMAND("export", "--format", "folded"), NULL},
    {COMMAND("pack", "-o", "out"), "out"},
};

/* No two recordings are alike, but in a sound one the workload's stacks are named, and are whole or
 * marked as cut. */
static const char *judge_recording(const char *path)
{
    struct outcome folded = run_program(SPROF("export", "--format", "folded", path));
    bool is_sound = (strstr(folded.out, "main;hot") || strstr(folded.out, "[truncated];hot")) &&
                    !strstr(folded.err, "incomplete") && !strstr(folded.err, "damaged");
    return is_sound ? "sound" : "unsound";
}

static const char *answer_of(const struct scene *scene, struct outcome outcome)
{
    if (scene->records)
        return judge_recording(scene->output);
    return scene->output ? run_program(ARGV("cksum", scene->output)).out : outcome.out;
}

struct scene set_scene(int number)
{
    /* Static, so that the time does not go to the C library's debug file. */
    build_spinner("app", "hot", "-static");
    run_ok(SPROF(RECORD("sprof.data")));
    struct scene scene = {commands[number].argv, commands[number].output, .records = number == 0};
    scene.sound_answer = answer_of(&scene, run_ok(scene.argv));
    ck_assert(!scene.records || strcmp(scene.sound_answer, "sound") == 0);
    return scene;
}

void clear_scene(const struct scene *scene)
{
    if (scene->output)
        unlink(scene->output);
}

const char *misdeed_in(const struct scene *scene, struct outcome outcome, const char *cause)
{
    if (outcome.status > 128)
        return "it crashed";
    bool names_cause = strstr(outcome.err, cause) || strstr(outcome.err, "cannot start a thread");
    if (outcome.status != 0)
        return names_cause && strstr(outcome.err, "sprof: ") == outcome.err &&
                       !strstr(outcome.err, "libdw: ")
                   ? NULL
                   : "it failed without naming the cause";
    if (scene->records && !strstr(outcome.out, "ready"))
        return "it did not run the command";
    return names_cause || strstr(outcome.out, cause) ||
                   strcmp(answer_of(scene, outcome), scene->sound_answer) == 0
               ? NULL
               : "it gave another answer in silence";
}

unsigned long next_fault(unsigned long last, unsigned long count, unsigned long wanted)
{
    uint64_t state = last;
    if (count <= wanted || getenv("SPROF_EVERY_FAULT"))
        return last + 1;
    return last + 1 + next_random(&state) % (2 * count / wanted);
}
