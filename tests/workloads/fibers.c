/* Spins in task > hot on a stack of its own.
 *
 *   fibers outer|inner  by makecontext, with the stack outside or inside main's frame
 *   fibers zero|planted by hand, on x86-64, returning to 0 or to the start of a function */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <ucontext.h>

#define NOINLINE __attribute__((noinline))

enum {
    STACK_SIZE = 16 << 10
};

NOINLINE static void hot(void)
{
    while (clock() < CLOCKS_PER_SEC / 8) {
        for (volatile int i = 0; i < 1000000; i++)
            continue;
    }
}

NOINLINE static void task(void)
{
    hot();
    exit(0);
}

int main(int argc, char **argv)
{
    static _Alignas(16) uintptr_t outer[STACK_SIZE / sizeof(uintptr_t)];
    char inner[STACK_SIZE] = {0};
    const char *scene = argc > 1 ? argv[1] : "";
#ifdef __x86_64__
    if (strcmp(scene, "zero") == 0 || strcmp(scene, "planted") == 0) {
        uintptr_t *top = &outer[STACK_SIZE / sizeof(uintptr_t) - 3];
        *top = scene[0] == 'z' ? 0 : (uintptr_t)hot;
        __asm__ volatile("mov %0, %%rsp; jmp *%1" : : "r"(top), "r"(task) : "memory");
    }
#endif
    ucontext_t fiber;
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = strcmp(scene, "inner") == 0 ? inner : (char *)outer,
                               .ss_size = STACK_SIZE};
    fiber.uc_link = NULL;
    makecontext(&fiber, task, 0);
    return setcontext(&fiber);
}
