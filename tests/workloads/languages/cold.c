/* gcc moves the loop into work.cold, which has CFI of its own. */
static volatile unsigned sum;

__attribute__((noipa, cold)) static void rare(void)
{
    for (unsigned i = 0; i < 1000000; i++)
        sum += i;
}

__attribute__((noipa)) static unsigned work(int is_rare)
{
    for (unsigned i = 0; is_rare && i < 60; i++)
        rare();
    return sum;
}

int main(int argc, char **argv)
{
    (void)argv;
    return work(argc) == 1;
}
