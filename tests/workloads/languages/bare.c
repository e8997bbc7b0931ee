/* Needs no C library, so it builds for 32-bit x86 without one. */
static volatile unsigned sum;

__attribute__((noipa)) static void leaf(void)
{
    for (unsigned i = 0; i < 60000000; i++)
        sum += i;
}

void start(void);

void start(void)
{
    leaf();
    __asm__ volatile("int $0x80" : : "a"(1), "b"(0));
}
