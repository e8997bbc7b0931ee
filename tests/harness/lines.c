#include "harness/lines.h"

#include <string.h>

#include "harness/program.h"
#include "harness/suite.h"

const char *line_with(const char *text, const char *part)
{
    const char *start = strstr(text, part);
    ck_assert_msg(start, "no \"%s\" in: %.2000s", part, text);
    while (start > text && start[-1] != '\n')
        start--;
    return keep(strndup(start, strcspn(start, "\n")));
}
