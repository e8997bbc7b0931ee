#include "harness/folded.h"

#include <check.h>
#include <regex.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "harness/program.h"

const char *record_folded(const char *const record[])
{
    run_ok(record);
    return run_ok(SPROF("export", "--format", "folded", "--no-inline")).out;
}

static regex_t compile(const char *pattern)
{
    regex_t regex;
    ck_assert_int_eq(regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB), 0);
    return regex;
}

static bool matches(const regex_t *regex, const char *stack)
{
    return regexec(regex, stack, 0, NULL, 0) == 0;
}

/* Cuts the next line out of `*rest`. NULL at the end. */
static const char *next_stack(char **rest, double *weight)
{
    char *line = strsep(rest, "\n");
    if (!line || !*line)
        return NULL;
    char *space = strrchr(line, ' ');
    ck_assert_ptr_nonnull(space);
    *space = '\0';
    *weight = strtod(space + 1, NULL);
    return line;
}

double share_matching(const char *folded, const char *pattern)
{
    regex_t regex = compile(pattern);
    double matching = 0;
    double total = 0;
    char *rest = keep(strdup(folded));
    double weight;
    for (const char *stack; (stack = next_stack(&rest, &weight)) != NULL;) {
        total += weight;
        matching += matches(&regex, stack) ? weight : 0;
    }
    regfree(&regex);
    ck_assert_double_gt(total, 0);
    return matching / total;
}

void assert_share(const char *folded, const char *pattern, double least)
{
    ck_assert_msg(share_matching(folded, pattern) >= least, "too few match %s in: %.3000s", pattern,
                  folded);
}

void assert_all(const char *folded, const char *chosen, const char *pattern)
{
    regex_t choice = compile(chosen);
    regex_t rule = compile(pattern);
    char *rest = keep(strdup(folded));
    double weight;
    for (const char *stack; (stack = next_stack(&rest, &weight)) != NULL;)
        if (matches(&choice, stack) && !matches(&rule, stack))
            ck_abort_msg("%s does not match: %.3000s", pattern, stack);
    regfree(&choice);
    regfree(&rule);
}
