/* deep_stack KB MS: uses MS of CPU time under KB of recursion, in two frames a KB. */
#include "parts.h"

enum {
    /* With the return address and padding, a frame takes 512 bytes or a little more. */
    LOCALS_SIZE = 496
};

__attribute__((noinline)) void bottom(long ms)
{
    for (long end_ns = cpu_ns() + ms * NS_PER_MS; cpu_ns() < end_ns;)
        spin(NS_PER_MS);
}

__attribute__((noinline)) int descend(long frames, long ms)
{
    volatile char locals[LOCALS_SIZE] = {0};
    if (frames > 1)
        descend(frames - 1, ms);
    else
        bottom(ms);
    return locals[0];
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: deep_stack KB MS");
    set_up_parts();
    int status = descend(2 * atol(argv[1]), atol(argv[2]));
    /* No tail call, so that main keeps its frame. */
    return status != 0;
}
