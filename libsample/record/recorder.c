#include "sprof/recorder.h"

#include <string.h>

#include "capture/capture.h"
#include "event/attr.h"
#include "record/pipeline.h"
#include "record/pressure.h"
#include "record/properties.h"
#include "sprof/output.h"
#include "step/stepper.h"
#include "support/clock.h"
#include "target/target.h"
#include "wall/wall.h"

/* Short enough to open a brief process's files while it lives, however few its samples. */
#define MAX_WAIT_NS (100 * SPROF_NS_PER_MS)
/* Once nothing has been mapped for a while, fewer wake-ups are worth more than that. */
#define SETTLED_AFTER_NS SPROF_NS_PER_S
#define SETTLED_WAIT_NS (300 * SPROF_NS_PER_MS)
#define FLUSH_INTERVAL_NS (SPROF_NS_PER_S - MAX_WAIT_NS)
#define LEFTOVER_IDLE_NS (500 * SPROF_NS_PER_MS)
#define NOTABLE_WAIT_NS (250 * SPROF_NS_PER_MS)
#define ELAPSED_PER_CPU_TIME 3

struct sprof_recorder {
    struct sprof_record_options options;
    struct sprof_run run;
    struct sprof_launch launch;
    struct sprof_stepper *stepper; /* may be NULL */
    struct sprof_wall *wall;       /* likewise */
    struct sprof_capture *capture;
    struct sprof_pipeline pipeline;
    struct sprof_pressure pressure;
    uint64_t setup_ns; /* of the run's time */
    uint64_t round_began_ns;
    uint64_t rotations;    /* the periods that had passed at the last one */
    uint64_t flush_due_ns; /* 0 until the first flush, which puts the file in place */
    struct {
        uint64_t samples;
        uint64_t sampled_ns; /* when that count was first seen */
    } leftovers;
    bool done;
    bool is_out_of_time; /* the duration was over before the target */
    bool is_interrupted;
    bool exec_failed;
};

static bool hold_command(struct sprof_recorder *recorder, struct sprof_error *error)
{
    const struct sprof_record_options *options = &recorder->options;
    int32_t tracer = 0;
    if (options->branches == SPROF_BRANCHES_STEP) {
        recorder->stepper = sprof_stepper_new(options, error);
        if (!recorder->stepper)
            return false;
        tracer = sprof_stepper_pid(recorder->stepper);
    }
    bool records_to_stdout = !options->listener && sprof_output_is_standard(options->output);
    return sprof_launch_hold(&recorder->launch, options->command, records_to_stdout, tracer, error);
}

struct sprof_recorder *sprof_recorder_new(const struct sprof_record_options *options,
                                          struct sprof_error *error)
{
    if (!sprof_record_options_check(options, error))
        return NULL;
    struct sprof_recorder *recorder = calloc(1, sizeof(*recorder));
    if (!recorder) {
        sprof_out_of_memory(error);
        return NULL;
    }
    recorder->options = *options;
    if (options->command && !hold_command(recorder, error)) {
        sprof_recorder_free(recorder);
        return NULL;
    }
    return recorder;
}

static uint64_t elapsed_ns(const struct sprof_recorder *recorder)
{
    const struct sprof_tally *tallies = recorder->run.tallies;
    return tallies[SPROF_RUN_END_NS].value - tallies[SPROF_RUN_START_NS].value;
}

/* Moves the end of the run to now, and returns it. */
static uint64_t advance(struct sprof_recorder *recorder)
{
    uint64_t now_ns = sprof_clock_ns(SPROF_SAMPLE_CLOCK);
    sprof_tally_set(&recorder->run.tallies[SPROF_RUN_END_NS], now_ns);
    return now_ns;
}

static bool start_stepping(struct sprof_recorder *recorder, struct sprof_error *error)
{
    struct sprof_stepper *stepper = recorder->stepper;
    if (!sprof_capture_add_source(recorder->capture, sprof_stepper_source(stepper)) ||
        !sprof_capture_add_filter(recorder->capture, sprof_stepper_filter(stepper)))
        return sprof_out_of_memory(error);
    return sprof_stepper_start(stepper, recorder->launch.pid, &recorder->run, error);
}

static bool add_wall_clock(struct sprof_recorder *recorder, struct sprof_error *error)
{
    struct sprof_wall *wall = recorder->wall;
    return (sprof_wall_add_event(wall, &recorder->run) &&
            sprof_capture_add_source(recorder->capture, sprof_wall_source(wall)) &&
            sprof_capture_add_filter(recorder->capture, sprof_wall_filter(wall))) ||
           sprof_out_of_memory(error);
}

static bool start_collecting(struct sprof_recorder *recorder, struct sprof_error *error)
{
    bool probes_stacks = sprof_capture_kernel_copies_stacks(recorder->capture);
    return sprof_pipeline_open(&recorder->pipeline, &recorder->options, probes_stacks,
                               &recorder->run, error) &&
           sprof_capture_start(recorder->capture, recorder->pipeline.collector, error);
}

static bool release_command(struct sprof_recorder *recorder, struct sprof_error *error)
{
    recorder->exec_failed =
        recorder->options.command && !sprof_launch_release(&recorder->launch, error);
    return !recorder->exec_failed;
}

bool sprof_recorder_start(struct sprof_recorder *recorder, struct sprof_error *error)
{
    const struct sprof_record_options *options = &recorder->options;
    if (!sprof_set_properties(&recorder->run, options))
        return sprof_out_of_memory(error);
    recorder->wall = options->wall ? sprof_wall_new(options, error) : NULL;
    if (options->wall && !recorder->wall)
        return false;
    recorder->capture = sprof_capture_open(options, options->command ? &recorder->launch : NULL,
                                           &recorder->run, error);
    if (!recorder->capture || (recorder->stepper && !start_stepping(recorder, error)) ||
        (options->wall && !add_wall_clock(recorder, error)))
        return false;
    advance(recorder);
    if (!start_collecting(recorder, error) || !release_command(recorder, error))
        return false;
    advance(recorder);
    recorder->setup_ns = elapsed_ns(recorder);
    return !recorder->wall ||
           sprof_wall_start(recorder->wall, sprof_capture_target(recorder->capture),
                            recorder->pipeline.collector, error);
}

static uint64_t remaining_ns(const struct sprof_recorder *recorder)
{
    uint64_t duration_ns = recorder->options.duration_ns;
    if (duration_ns == 0)
        return UINT64_MAX;
    /* Little is sampled during the setting up, which on a busy machine could use up all of it. */
    duration_ns = SPROF_MAX(duration_ns, recorder->setup_ns + duration_ns / 2);
    return duration_ns - SPROF_MIN(duration_ns, elapsed_ns(recorder));
}

static uint64_t until_rotation_ns(const struct sprof_recorder *recorder)
{
    uint64_t rotate_ns = recorder->options.rotate_ns;
    if (rotate_ns == 0)
        return UINT64_MAX;
    uint64_t elapsed = elapsed_ns(recorder);
    return elapsed / rotate_ns > recorder->rotations ? 0 : rotate_ns - elapsed % rotate_ns;
}

static bool flush_if_due(struct sprof_recorder *recorder, uint64_t now_ns,
                         struct sprof_error *error)
{
    bool rotates = until_rotation_ns(recorder) == 0;
    if (!rotates && now_ns < recorder->flush_due_ns)
        return true;
    recorder->flush_due_ns = now_ns + FLUSH_INTERVAL_NS;
    sprof_capture_refresh_tallies(recorder->capture, rotates);
    if (!rotates)
        return sprof_pipeline_commit(&recorder->pipeline, SPROF_FLUSH_DUE, error);
    recorder->rotations = elapsed_ns(recorder) / recorder->options.rotate_ns;
    return sprof_pipeline_commit(&recorder->pipeline, SPROF_ROTATION_DUE, error);
}

/* False when memory runs out. */
static bool choose_effort(struct sprof_recorder *recorder, uint64_t wait_began_ns, uint64_t now_ns)
{
    struct sprof_round round = {.now_ns = now_ns,
                                .fill = sprof_capture_fullness(recorder->capture),
                                .worked_ns = wait_began_ns - recorder->round_began_ns,
                                .waited_ns = now_ns - wait_began_ns};
    recorder->round_began_ns = now_ns;
    enum sprof_effort effort = sprof_pressure_effort(&recorder->pressure, round);
    sprof_collector_set_effort(recorder->pipeline.collector, effort);
    return effort != SPROF_EFFORT_DROP ||
           sprof_run_note(&recorder->run, "samples were dropped because they came faster than they "
                                          "could be unwound; lower the rate, or use --depth");
}

/* A command may hand its work to a child and exit, or leave behind a daemon that never ends. So
 * unless there is a duration, its children are followed for as long as they yield samples. False
 * when memory runs out. */
static bool follow_leftovers(struct sprof_recorder *recorder, uint64_t now_ns)
{
    struct sprof_record_progress progress = sprof_recorder_progress(recorder);
    uint64_t samples =
        sprof_collector_stack_counts(recorder->pipeline.collector).built + progress.lost;
    bool is_first_look = recorder->leftovers.sampled_ns == 0;
    if (is_first_look || samples > recorder->leftovers.samples) {
        recorder->leftovers.sampled_ns = now_ns;
        recorder->leftovers.samples = samples;
        return is_first_look ||
               sprof_run_note(&recorder->run, "the command left busy processes behind; recording "
                                              "goes on until they end or fall idle");
    }
    recorder->done = now_ns - recorder->leftovers.sampled_ns >= LEFTOVER_IDLE_NS;
    return !recorder->done ||
           sprof_run_note(&recorder->run, "the command left idle processes behind; attach with -p "
                                          "to record what they do later");
}

static uint64_t wait_limit_ns(const struct sprof_recorder *recorder, uint64_t now_ns)
{
    bool is_settled =
        elapsed_ns(recorder) > SETTLED_AFTER_NS &&
        now_ns > sprof_capture_last_mapping_ns(recorder->capture) + SETTLED_AFTER_NS &&
        recorder->options.output && !recorder->stepper;
    uint64_t until_flush_ns = recorder->flush_due_ns - SPROF_MIN(recorder->flush_due_ns, now_ns);
    uint64_t due_in_ns = SPROF_MIN(remaining_ns(recorder), until_rotation_ns(recorder));
    due_in_ns = SPROF_MIN(due_in_ns, until_flush_ns);
    return SPROF_MIN(due_in_ns, is_settled ? SETTLED_WAIT_NS : MAX_WAIT_NS);
}

bool sprof_recorder_step(struct sprof_recorder *recorder, int wake_fd, struct sprof_error *error)
{
    uint64_t wait_began_ns = advance(recorder);
    uint64_t timeout_ns = wait_limit_ns(recorder, wait_began_ns);
    enum sprof_target_state target = sprof_capture_wait(recorder->capture, wake_fd, timeout_ns);
    uint64_t now_ns = advance(recorder);
    recorder->is_out_of_time = target != SPROF_TARGET_ENDED && remaining_ns(recorder) == 0;
    recorder->done = target == SPROF_TARGET_ENDED || recorder->is_out_of_time;
    if (recorder->done)
        return true;
    if (!choose_effort(recorder, wait_began_ns, now_ns))
        return sprof_out_of_memory(error);
    if (!sprof_capture_drain(recorder->capture, now_ns, error))
        return false;
    if (recorder->wall)
        sprof_wall_drained(recorder->wall);
    if (target == SPROF_TARGET_LEFT_CHILDREN && recorder->options.duration_ns == 0 &&
        !follow_leftovers(recorder, now_ns))
        return sprof_out_of_memory(error);
    return flush_if_due(recorder, now_ns, error) &&
           sprof_pipeline_commit(&recorder->pipeline, SPROF_DRAINED, error);
}

static void stop_capture(struct sprof_recorder *recorder)
{
    sprof_capture_free(recorder->capture);
    recorder->capture = NULL;
    sprof_wall_free(recorder->wall);
    recorder->wall = NULL;
}

void sprof_recorder_interrupt(struct sprof_recorder *recorder)
{
    recorder->is_interrupted = true;
}

static enum sprof_ending_kind find_ending(const struct sprof_recorder *recorder, int *code)
{
    bool is_launched = sprof_target_kind_of(&recorder->options) == SPROF_TARGET_COMMAND;
    if (recorder->is_interrupted || !recorder->done)
        return is_launched ? SPROF_ENDING_UNFINISHED_AT_INTERRUPT : SPROF_ENDING_INTERRUPT;
    bool has_ended = recorder->options.command && sprof_launch_has_ended(&recorder->launch);
    enum sprof_ending_kind ending =
        has_ended ? sprof_launch_ending(&recorder->launch, code) : SPROF_ENDING_TARGET_ENDED;
    /* That the command failed says more than that its children ran on. */
    if (!recorder->is_out_of_time || *code != 0)
        return ending;
    return is_launched ? SPROF_ENDING_UNFINISHED_AT_DURATION : SPROF_ENDING_DURATION;
}

static void record_ending(struct sprof_recorder *recorder)
{
    int code = 0;
    enum sprof_ending_kind ending = find_ending(recorder, &code);
    sprof_tally_set(&recorder->run.tallies[SPROF_RUN_ENDING], ending);
    if (ending == SPROF_ENDING_EXIT || ending == SPROF_ENDING_SIGNAL)
        sprof_tally_set(&recorder->run.tallies[SPROF_RUN_ENDING_CODE], (uint64_t)code);
}

/* False when memory runs out. */
static bool offer_wall_clock(struct sprof_recorder *recorder)
{
    const struct sprof_tally *cpu_ns = &recorder->run.tallies[SPROF_RUN_CPU_NS];
    uint64_t elapsed = elapsed_ns(recorder);
    bool mostly_waited = cpu_ns->known && cpu_ns->value < elapsed / ELAPSED_PER_CPU_TIME &&
                         elapsed - cpu_ns->value >= NOTABLE_WAIT_NS;
    return !mostly_waited || recorder->options.wall || recorder->stepper ||
           sprof_target_kind_of(&recorder->options) != SPROF_TARGET_COMMAND ||
           sprof_run_note(&recorder->run,
                          "the command mostly waited, if only for a CPU, which these samples do "
                          "not show: record with --wall to see where, and for what");
}

bool sprof_recorder_finish(struct sprof_recorder *recorder, struct sprof_error *error)
{
    record_ending(recorder);
    sprof_collector_set_effort(recorder->pipeline.collector, SPROF_EFFORT_FULL);
    bool drained = sprof_capture_finish(recorder->capture, error) &&
                   (!recorder->wall || sprof_wall_finish(recorder->wall, error));
    stop_capture(recorder);
    return drained && (offer_wall_clock(recorder) || sprof_out_of_memory(error)) &&
           sprof_pipeline_commit(&recorder->pipeline, SPROF_FINISHED, error);
}

void sprof_recorder_abandon(struct sprof_recorder *recorder)
{
    stop_capture(recorder);
    sprof_pipeline_abandon(&recorder->pipeline);
}

struct sprof_record_progress sprof_recorder_progress(const struct sprof_recorder *recorder)
{
    const struct sprof_tally *tallies = recorder->run.tallies;
    struct sprof_record_progress progress = {.done = recorder->done,
                                             .elapsed_ns = elapsed_ns(recorder),
                                             .lost = tallies[SPROF_RUN_LOST].value +
                                                     tallies[SPROF_RUN_DROPPED].value};
    sprof_pipeline_describe(&recorder->pipeline, &progress);
    return progress;
}

const struct sprof_run *sprof_recorder_run(const struct sprof_recorder *recorder)
{
    return &recorder->run;
}

int32_t sprof_recorder_command_pid(const struct sprof_recorder *recorder)
{
    return recorder->launch.pid;
}

bool sprof_recorder_exec_failed(const struct sprof_recorder *recorder)
{
    return recorder->exec_failed;
}

void sprof_recorder_free(struct sprof_recorder *recorder)
{
    if (!recorder)
        return;
    stop_capture(recorder);
    sprof_stepper_free(recorder->stepper);
    sprof_launch_close(&recorder->launch);
    sprof_pipeline_close(&recorder->pipeline);
    sprof_run_clear(&recorder->run);
    free(recorder);
}
