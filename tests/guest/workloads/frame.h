/* Functions that stay as written, and work of an exact size. */
#ifndef SPROF_GUEST_FRAME_H
#define SPROF_GUEST_FRAME_H

#ifdef __clang__
#define FRAME __attribute__((noinline)) static
#else
#define FRAME __attribute__((noipa)) static
#endif

/* Two instructions a turn, whatever the compiler. */
#define RUN(instructions)                                                                          \
    __asm__ volatile("lsr x9, %0, #1\n1: subs x9, x9, #1\nb.ne 1b"                                 \
                     :                                                                             \
                     : "r"(instructions)                                                           \
                     : "x9", "cc")

#endif
