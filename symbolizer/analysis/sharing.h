/* Judges why the threads that use one cache line take it from each other. */
#ifndef SPROF_ANALYSIS_SHARING_H
#define SPROF_ANALYSIS_SHARING_H

#include <stdint.h>

/* What one thread was seen to do. Bit N stands for byte N of the line. */
struct sprof_line_use {
    uint64_t touched;
    uint64_t written;
};

enum sprof_sharing {
    SPROF_SHARING_UNKNOWN,
    SPROF_SHARING_FALSE, /* the others write only bytes that the thread does not wait for */
    SPROF_SHARING_TRUE,
    SPROF_SHARING_BOTH,
    /* No other thread's write was sampled, so these go by what the threads read. */
    SPROF_SHARING_LIKELY_FALSE,
    SPROF_SHARING_LIKELY_TRUE,
};

/* The bits of `size` bytes from `offset`, as far as they are in the line. */
uint64_t sprof_line_bytes(uint64_t offset, uint64_t size);

/* Adds a thread's use to a line's. Zeroed, it has none. */
struct sprof_line_users {
    struct sprof_line_use by_any;
    struct sprof_line_use by_several;
};
void sprof_line_add_user(struct sprof_line_users *users, struct sprof_line_use use);

/* Once all users are in: the verdict so far, after one more contended access, to `bytes`. */
enum sprof_sharing sprof_judge_sharing(enum sprof_sharing so_far,
                                       const struct sprof_line_users *users,
                                       struct sprof_line_use own, uint64_t bytes);

#endif
