/* What objdump says of a binary, as a judge of our own disassembly. */
#ifndef SPROF_TESTS_LISTING_H
#define SPROF_TESTS_LISTING_H

#include "code/instruction.h"
#include "support/vec.h"

struct listed {
    uint64_t address;
    uint64_t target; /* of a direct branch, or 0 */
    enum sprof_flow flow;
};

typedef SPROF_VEC(struct listed) listing;

/* `part` is "-d" or "--disassemble=FUNCTION". In order of address. It lasts to the end of the test.
 */
listing list_instructions(const char *binary, const char *part);

/* NULL when no instruction starts there. */
const struct listed *listed_at(const listing *instructions, uint64_t address);

#endif
