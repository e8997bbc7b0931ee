/* The commands that faults are injected into, and what each may do about one. */
#ifndef SPROF_TESTS_FAULTS_SCENE_H
#define SPROF_TESTS_FAULTS_SCENE_H

#include <stdbool.h>

#include "harness/program.h"

enum {
    SCENE_COUNT = 6
};

struct scene {
    const char *const *argv;
    const char *output; /* the file that it writes, or NULL */
    bool records;
    const char *sound_answer;
};

/* Makes a small program and a recording of it, and learns the command's answer with no fault. */
struct scene set_scene(int number);

/* Removes what the last run left. */
void clear_scene(const struct scene *scene);

/* NULL when sprof gave the sound answer, or an error or note that holds `cause`. Otherwise what it
 * did wrong. */
const char *misdeed_in(const struct scene *scene, struct outcome outcome, const char *cause);

/* The fault to try after number `last` of `count`, starting from 0. They are a seeded sample of
 * about `wanted`, or all when SPROF_EVERY_FAULT is set. */
unsigned long next_fault(unsigned long last, unsigned long count, unsigned long wanted);

#endif
