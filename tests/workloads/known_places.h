/* Each call of mark() prints the file offset that it returns to, and the functions and lines that
 * the source says are there, innermost first: "4a2b inner:12 outer:30". */
#ifndef KNOWN_PLACES_H
#define KNOWN_PLACES_H

#include <link.h>
#include <stdint.h>
#include <stdio.h>

#define INLINED static inline __attribute__((always_inline))
#define SEPARATE __attribute__((noinline))

struct trail {
    const char *function;
    int line;
    const struct trail *inlined_into;
};

static int to_file_offset(struct dl_phdr_info *program, size_t size, void *context)
{
    (void)size;
    uintptr_t *address = (uintptr_t *)context;
    for (int i = 0; i < program->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
        uintptr_t within = *address - program->dlpi_addr - segment->p_vaddr;
        if (segment->p_type == PT_LOAD && within < segment->p_filesz) {
            *address = segment->p_offset + within;
            break;
        }
    }
    return 1;
}

static SEPARATE void mark(const struct trail *trail)
{
    uintptr_t address = (uintptr_t)__builtin_return_address(0);
    dl_iterate_phdr(to_file_offset, &address);
    printf("%lx", (unsigned long)address);
    for (; trail; trail = trail->inlined_into)
        printf(" %s:%d", trail->function, trail->line);
    printf("\n");
}

/* Calls `callee` with this place on the trail. The barrier keeps it from being a tail call. */
#define CALL_AS(name, callee, outer)                                                               \
    do {                                                                                           \
        const struct trail here = {name, __LINE__, outer};                                         \
        callee(&here);                                                                             \
        __asm__ volatile("" ::: "memory");                                                         \
    } while (0)
#define CALL(callee, outer) CALL_AS(__func__, callee, outer)

#endif
