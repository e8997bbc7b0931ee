/* Checks a recording's stacks by matching its folded export. */
#ifndef SPROF_TESTS_FOLDED_H
#define SPROF_TESTS_FOLDED_H

/* Patterns over folded stacks. libc's own frames have names only where its symbols are installed.
 */
#define ANY "[^;]+;"
#define MAIN "^_start;" ANY ANY "main;"

/* Runs `record`, which writes sprof.data, and exports that without inlined frames. */
const char *record_folded(const char *const record[]);

/* The share of samples whose stack matches an extended regular expression. */
double share_matching(const char *folded, const char *pattern);
void assert_share(const char *folded, const char *pattern, double least);

/* Asserts that every stack which matches `chosen` matches `pattern` too. */
void assert_all(const char *folded, const char *chosen, const char *pattern);

#endif
