/* sprof doctor, its self-test and sprof list, on whatever this machine has. */
#include <stdio.h>
#include <string.h>

#include "harness/program.h"
#include "harness/suite.h"
#include "support/vec.h"

static bool records(const char *event)
{
    return run_program(SPROF("record", "-e", event, "true")).status == 0;
}

/* The word in a column, from 0, after `name` on its line. */
static const char *word_after(const char *text, const char *name, int column)
{
    static char words[2][32];
    char start[64];
    snprintf(start, sizeof(start), "\n%s ", name);
    const char *line = strstr(text, start);
    ck_assert_msg(line || strstr(text, start + 1) == text, "no %s in: %s", name, text);
    ck_assert_int_eq(
        sscanf((line ? line + 1 : text) + strlen(name), "%31s %31s", words[0], words[1]), 2);
    return words[column];
}

static const char *const events[] = {"cpu-clock", "cycles", "cache-misses", "branch-misses"};

START_TEST(a_stripped_program_passes_for_every_event_that_opens)
{
    run_ok(ARGV("strip", "-o", "stripped sprof", SPROF_PROGRAM));
    struct outcome outcome = run_program(ARGV("./stripped sprof", "doctor", "--self-test"));
    ck_assert_msg(outcome.status == 0, "%s%s", outcome.out, outcome.err);
    for (size_t i = 0; i < SPROF_COUNT_OF(events); i++)
        ck_assert_str_eq(word_after(outcome.out, events[i], 0),
                         records(events[i]) ? "pass" : "unavailable");
    ck_assert_str_eq(word_after(outcome.out, "data-addresses", 0), "pass");
    bool has_levels = !strstr(run_ok(SPROF("record", "--data", "true")).err, "page-faults");
    ck_assert_str_eq(word_after(outcome.out, "memory-levels", 0),
                     has_levels ? "pass" : "unavailable");
}

START_TEST(doctor_and_list_agree_with_record)
{
    const char *findings = run_ok(SPROF("doctor")).out;
    ck_assert_str_eq(word_after(findings, "sampling", 0), "ok");
    ck_assert_int_eq(strcmp(word_after(findings, "hardware counters", 0), "missing") != 0,
                     records("cycles"));
    ck_assert_int_eq(strcmp(word_after(findings, "branch history", 0), "missing") != 0,
                     run_program(SPROF("record", "-b", "true")).status == 0);
    for (size_t i = 0; i < SPROF_COUNT_OF(events); i++)
        ck_assert_str_eq(word_after(run_ok(SPROF("list", events[i])).out, events[i], 1),
                         records(events[i]) ? "yes" : "no");
}

START_TEST(mistakes_get_their_status)
{
    ck_assert_int_eq(run_program(SPROF("list", "no such event")).status, 1);
    ck_assert_int_eq(run_program(SPROF("list", "one", "two")).status, 2);
    ck_assert_int_eq(run_program(SPROF("doctor", "--cure")).status, 2);
    ck_assert_int_eq(run_program(SPROF("record", "--branches", "all", "true")).status, 2);
    ck_assert_int_eq(run_program(SPROF("record", "-j", "calls", "true")).status, 2);
    ck_assert_int_eq(run_program(SPROF("record", "-b", "--call-graph", "lbr", "true")).status, 2);
}

void add_tests(TCase *tests)
{
    tcase_add_test(tests, a_stripped_program_passes_for_every_event_that_opens);
    tcase_add_test(tests, doctor_and_list_agree_with_record);
    tcase_add_test(tests, mistakes_get_their_status);
}
