#ifndef SPROF_TESTS_FAULTS_PRELOAD_H
#define SPROF_TESTS_FAULTS_PRELOAD_H

#define FAILED_ALLOCATION_VARIABLE "SPROF_FAILED_ALLOCATION"

/* In the current folder: the count when none was to fail, or else who asked for the one that did.
 */
#define ALLOCATION_COUNT_FILE "allocations.txt"
#define FAILED_CALLERS_FILE "callers.txt"

#endif
