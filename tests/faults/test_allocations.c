/* Fails sprof's allocations, and those of its libraries, in turn: once, or from then on. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "e2e/built.h"
#include "faults/preload.h"
#include "faults/scene.h"
#include "harness/files.h"
#include "harness/sanitizer.h"
#include "harness/suite.h"

enum {
    SAMPLED_FAULTS = 30,
    FAULTS_IN_OPENING = 40,
    EVERY_FAULT_TIMEOUT_S = 3600
};

static char setting[32];

static void preload(void)
{
    setenv("LD_PRELOAD", WORKLOAD("libfailing_allocator.so"), 1);
    setenv(FAILED_ALLOCATION_VARIABLE, setting, 1);
}

static struct outcome run_failing(const struct scene *scene, unsigned long number, bool stays)
{
    snprintf(setting, sizeof(setting), "%lu%s", number, stays ? "+" : "");
    clear_scene(scene);
    put_text_file(FAILED_CALLERS_FILE, "");
    struct child child = start_program(scene->argv, preload);
    return finish_program(&child);
}

/* libdw does not check the hash table that it makes for each unit, as docs/limits.md says. */
static bool is_libdw_crash(struct outcome outcome, const char *callers)
{
    return outcome.status == 128 + SIGSEGV && strstr(callers, "(dwarf_get_units+");
}

static bool survives(const struct scene *scene, unsigned long number, bool stays)
{
    struct outcome outcome = run_failing(scene, number, stays);
    const char *misdeed = misdeed_in(scene, outcome, "memory");
    const char *callers = file_contents(FAILED_CALLERS_FILE, NULL);
    if (!misdeed || is_libdw_crash(outcome, callers))
        return true;
    printf("%s, failing allocation %s: %s\n%s%s\n", scene->argv[1], setting, misdeed, outcome.err,
           callers);
    return false;
}

START_TEST(a_failed_allocation_is_reported)
{
    struct scene scene = set_scene(_i);
    ck_assert_int_eq(run_failing(&scene, 0, false).status, 0);
    unsigned long count = strtoul(file_contents(ALLOCATION_COUNT_FILE, NULL), NULL, 10);
    ck_assert_uint_gt(count, SAMPLED_FAULTS);
    unsigned misdeeds = 0;
    for (unsigned long number = 0; (number = next_fault(number, count, SAMPLED_FAULTS)) <= count;)
        misdeeds += !survives(&scene, number, false) + !survives(&scene, number, true);
    (void)fflush(stdout);
    ck_assert_uint_eq(misdeeds, 0);
}

/* libelf reads section headers only when asked, and then failure looks like a file without them. */
START_TEST(a_sound_binary_is_never_called_corrupt)
{
    struct scene scene = set_scene(1);
    const char *address = run_ok(ARGV("sh", "-c", "nm app | awk '/ hot$/ { printf $1 }'")).out;
    scene.argv = SPROF("symbolize", "app", address);
    scene.sound_answer = run_ok(scene.argv).out;
    assert_contains(scene.sound_answer, "hot");
    unsigned misdeeds = 0;
    for (unsigned long number = 1; number <= FAULTS_IN_OPENING; number++)
        misdeeds += !survives(&scene, number, false);
    (void)fflush(stdout);
    ck_assert_uint_eq(misdeeds, 0);
}

void add_tests(TCase *tests)
{
    if (is_sanitized())
        skip_suite("a sanitizer has its own allocator");
    if (getenv("SPROF_EVERY_FAULT"))
        tcase_set_timeout(tests, EVERY_FAULT_TIMEOUT_S);
    tcase_add_loop_test(tests, a_failed_allocation_is_reported, 0, SCENE_COUNT);
    tcase_add_test(tests, a_sound_binary_is_never_called_corrupt);
}
