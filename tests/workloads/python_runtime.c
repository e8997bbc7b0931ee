/* CPython in miniature. Usage: python3.12 [-Xperf]
 * It prints its pid. Then a module calls a function that takes 300 ms, and a library's that takes
 * 100. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    MODULE,
    HOT,
    DECODE,
    FUNCTION_COUNT,
    SLOT_SIZE = 64
};

/* Calls its second argument. Like the real one, it has no frame pointer on x86-64. */
#ifdef __x86_64__
static const uint8_t trampoline[] = {0x48, 0x83, 0xec, 0x08, 0xff, 0xd6,
                                     0x48, 0x83, 0xc4, 0x08, 0xc3};
#else
static const uint32_t trampoline[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0020, 0xa8c17bfd, 0xd65f03c0};
#endif

static char *code;

#define evaluate _PyEval_EvalFrameDefault /* NOLINT: sprof looks for this name */
void evaluate(long function);

static void call_directly(long function, void (*evaluator)(long))
{
    evaluator(function);
    __asm__ volatile("");
}

static void call(long function)
{
    void (*volatile enter)(long, void (*)(long)) = call_directly;
    char *address = code ? code + function * SLOT_SIZE : NULL;
    if (address)
        memcpy((void *)&enter, (void *)&address, sizeof(address));
    enter(function, evaluate);
}

__attribute__((noinline, visibility("default"))) void evaluate(long function)
{
    if (function == MODULE) {
        call(HOT);
        call(DECODE);
    }
    clock_t end = clock() + (function == HOT ? 3 : function == DECODE) * CLOCKS_PER_SEC / 10;
    while (clock() < end)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

static int make_trampolines(void)
{
    static const char *const names[] = {"py::<module>:/srv/app.py", "py::hot:/srv/app.py",
                                        "py::Decoder.decode:/opt/lib/python3.12/json/decoder.py"};
    const size_t size = (size_t)FUNCTION_COUNT * SLOT_SIZE;
    code = mmap(NULL, size, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char path[64];
    snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
    unlink(path);
    FILE *map = code == MAP_FAILED ? NULL : fopen(path, "wx");
    if (!map)
        return -1;
    for (size_t i = 0; i < FUNCTION_COUNT; i++) {
        memcpy(code + i * SLOT_SIZE, trampoline, sizeof(trampoline));
        fprintf(map, "%p %zx %s\n", (void *)(code + i * SLOT_SIZE), sizeof(trampoline), names[i]);
    }
    __builtin___clear_cache(code, code + size);
    return fclose(map);
}

int main(int argc, char **argv)
{
    printf("%d\n", getpid());
    if (argc > 1 && strcmp(argv[1], "-Xperf") == 0 && make_trampolines() != 0)
        return 1;
    call(MODULE);
    return 0;
}
