#include "harness/folded.h"

#include <check.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "harness/program.h"

const char *record_folded(const char *const record[])
{
    run_ok(record);
    return run_ok(SPROF("export", "--format", "folded", "--no-inline")).out;
}

double share_matching(const char *folded, const char *pattern)
{
    regex_t regex;
    ck_assert_int_eq(regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB), 0);
    double matching = 0;
    double total = 0;
    char *rest = keep(strdup(folded));
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        char *weight = strrchr(line, ' ');
        ck_assert_ptr_nonnull(weight);
        *weight++ = '\0';
        total += strtod(weight, NULL);
        if (regexec(&regex, line, 0, NULL, 0) == 0)
            matching += strtod(weight, NULL);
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
