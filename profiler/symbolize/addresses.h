/* Reads hexadecimal addresses as people and programs write them. */
#ifndef SPROF_PROFILER_SYMBOLIZE_ADDRESSES_H
#define SPROF_PROFILER_SYMBOLIZE_ADDRESSES_H

#include "support/vec.h"

enum {
    MAX_ADDRESS_LINE = 255
};

typedef SPROF_VEC(uint64_t) address_list;

/* A zeroed one is at the start of standard input. */
struct address_reader {
    bool at_end;
    uint64_t bad_lines;
    /* The rest is private. */
    uint64_t lines;
    bool after_return;
    size_t length; /* of the line so far, which may be more than is kept of it */
    char line[MAX_ADDRESS_LINE + 1];
};

/* Takes blanks around it, and 0x or none. */
bool parse_address(const char *text, size_t length, uint64_t *address);

/* Replaces `batch` with the next addresses: a bounded number, and no more than can be had without
 * waiting a second time. A line that is no address gets a notice and counts as address 0, so that
 * answers stay in step with questions. False on failure, with errno set. */
bool read_addresses(struct address_reader *reader, address_list *batch);

#endif
