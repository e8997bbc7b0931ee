/* Writes recordings whose every sample is known, and reports on them within the test's process.
 * Anything that goes wrong fails the test. What these return lasts to the end of the test. */
#ifndef SPROF_TESTS_SYNTHETIC_H
#define SPROF_TESTS_SYNTHETIC_H

#include <string.h>

#include "harness/program.h"
#include "harness/suite.h"
#include "sprof/export.h"
#include "sprof/report.h"
#include "sprof/writer.h"
#include "support/clock.h"
#include "support/map.h"

/* A synthetic run starts at this time on its own clock, which is 2030-01-31T14:00:00Z. */
#define SYNTHETIC_START_NS (100 * SPROF_NS_PER_S)
#define SYNTHETIC_WALL_START_NS (1896098400 * SPROF_NS_PER_S)

struct synthetic {
    struct sprof_catalog *catalog;
    struct sprof_run run;
    struct sprof_writer *writer;
    struct sprof_map symbols;

    /* What the next samples are like. Each is a millisecond after the last. */
    struct sprof_sample next;
    struct sprof_thread thread;
    enum sprof_stack_end end;
    uint64_t generation;
};

/* Starts with one event, "cpu-clock", and samples that weigh a millisecond. */
struct synthetic *synthetic_start(const char *path);

/* Later samples are of the new event. */
struct sprof_event *synthetic_event(struct synthetic *recording, const char *name, uint32_t flags);

/* Later samples are of the wall clock, which is added if need be. */
void synthetic_state(struct synthetic *recording, enum sprof_thread_state state, bool is_dormant);

/* `stack` is like "main|parse|libc.so!memcpy", root first. The default module is "app", and the
 * function "?" has no symbol. */
void synthetic_add(struct synthetic *recording, const char *stack, unsigned count);

/* For a stack of one frame, in any module. */
void synthetic_add_location(struct synthetic *recording, struct sprof_location location,
                            unsigned count);

void synthetic_finish(struct synthetic *recording);

#define STRINGS(...)                                                                               \
    {                                                                                              \
        (const char *const[]){__VA_ARGS__},                                                        \
            sizeof((const char *const[]){__VA_ARGS__}) / sizeof(const char *)                      \
    }

/* Both take designated fields. The default path is sprof.data. */
#define INPUT(...) ((struct sprof_input){.size = sizeof(struct sprof_input), __VA_ARGS__})
#define OPTIONS(...) ((struct sprof_report_options){__VA_ARGS__})

const char *report_text(struct sprof_input input, struct sprof_report_options options);
json_t *report_json(struct sprof_input input, struct sprof_report_options options);

/* The message of a report that must fail. */
const char *report_error(struct sprof_input input, struct sprof_report_options options);

const char *export_text(struct sprof_input input, const char *format);

/* "a 3/5, b 0/2": each row's `field`, and its self and total samples of cpu-clock. */
const char *rows_in_brief(const json_t *report, const char *field);

/* The summary's notes, one a line. */
const char *notes_in(const json_t *report);

#endif
