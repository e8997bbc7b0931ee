/* The programs here touch each new page once, through one field, so that
 * tests/e2e/recorded_fields.c knows how many faults each field has. */
#ifndef SPROF_WORKLOADS_PAGES_H
#define SPROF_WORKLOADS_PAGES_H

#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif

enum {
    PAGE = 4096
};

#ifdef __cplusplus
extern "C" {
#endif

void *fresh_pages(long count);

/* So that the compiler cannot know it. */
long opaque(long number);

/* Faults through types of pages.c. */
void touch_elsewhere(void);

#ifdef __cplusplus
}
#endif

#endif
