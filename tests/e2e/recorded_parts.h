/* Holds sprof.data against the CPU time that a workload measured in its own parts. */
#ifndef SPROF_TESTS_RECORDED_PARTS_H
#define SPROF_TESTS_RECORDED_PARTS_H

#include "e2e/recorded_users.h"

#define RHYTHMS (WORKLOAD("rhythms"))

/* In the exact guest loads are shorter, the default event must be cycles, and a cycle takes 1 ns.
 */
void expect_exact_guest(void);
bool in_exact_guest(void);

/* A load's length as an argument: `ms` on the host, and less in the guest. */
const char *load_ms(int ms);

/* What decides how many samples tend to fall in one part together. */
enum clumping {
    BRIEF_PARTS, /* shorter than a burst */
    LONG_PARTS,  /* holding whole bursts */
    PARTS_IN_STEP
};

/* Parses what a workload printed: ns by function. */
json_t *parts_printed(const char *text);
double parts_total_ms(json_t *parts);

/* Sends SIGUSR1 to a workload that waits, and returns its parts once it has ended well. */
json_t *run_parts(struct child *target);

json_t *report_by_function(void);

/* The "samples" or the "count" of the first event in a function and its callees; 0 without any. */
double total_in(const json_t *report, const char *function, const char *figure);

/* Each part's share, and the sum of their weights, lie within four standard deviations of the
 * truth. The deviations are those of the default rate, so too few samples are no excuse. */
void assert_parts(const char *load, json_t *parts, enum clumping clumping);

#endif
