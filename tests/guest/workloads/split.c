/* split functions|lines INSTRUCTIONS: runs that many instructions, 70% in one place and 30% in
 * another. The places are two leaf functions, or two lines of one, whose numbers it prints. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "frame.h"

FRAME void heavy(long instructions)
{
    RUN(instructions);
}

FRAME void light(long instructions)
{
    RUN(instructions);
}

FRAME int by_functions(long tenth)
{
    heavy(7 * tenth);
    light(3 * tenth);
    return 0;
}

FRAME int by_lines(long tenth)
{
    RUN(7 * tenth);
    RUN(3 * tenth);
    return printf("%d %d\n", __LINE__ - 2, __LINE__ - 1);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    long tenth = atol(argv[2]) / 10;
    return (strcmp(argv[1], "lines") == 0 ? by_lines(tenth) : by_functions(tenth)) < 0;
}
