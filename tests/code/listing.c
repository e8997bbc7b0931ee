#include "code/listing.h"

#include <regex.h>
#include <string.h>

#include "harness/program.h"
#include "harness/suite.h"

#define PREFIX "^(bnd |notrack |addr32 |repz |data16 |rex.W )*"

static const struct {
    const char *pattern;
    enum sprof_flow flow;
} mnemonics[] = {
    {PREFIX "(jmp|b|br)([ \t]|$)", SPROF_FLOW_JUMP},
    {PREFIX "(call|bl|blr)([ \t]|$)", SPROF_FLOW_CALL},
    {PREFIX "ret", SPROF_FLOW_RETURN},
    {PREFIX "(j|loop|xbegin|b\\.|[ct]bn?z)", SPROF_FLOW_CONDITIONAL},
    {"^(syscall|svc)", SPROF_FLOW_SYSCALL},
    {"^(hlt|ud2|int3|brk|udf)", SPROF_FLOW_TRAP},
};

static struct listed parse(const regex_t *patterns, uint64_t address, const char *text)
{
    struct listed listed = {.address = address};
    for (size_t i = 0; !listed.flow && i < SPROF_COUNT_OF(mnemonics); i++)
        if (regexec(&patterns[i], text, 0, NULL, 0) == 0)
            listed.flow = mnemonics[i].flow;
    const char *target = strstr(text, " <");
    if (listed.flow && target && !strchr(text, '*')) {
        while (!strchr(" \t", target[-1]))
            target--;
        listed.target = strtoull(target, NULL, 16);
    }
    return listed;
}

listing list_instructions(const char *binary, const char *part)
{
    regex_t patterns[SPROF_COUNT_OF(mnemonics)];
    for (size_t i = 0; i < SPROF_COUNT_OF(mnemonics); i++)
        ck_assert_int_eq(regcomp(&patterns[i], mnemonics[i].pattern, REG_EXTENDED | REG_NOSUB), 0);
    char *text = keep(strdup(run_ok(ARGV("objdump", part, "--no-show-raw-insn", binary)).out));
    listing instructions = {0};
    for (char *line; (line = strsep(&text, "\n"));) {
        char *rest;
        uint64_t address = strtoull(line, &rest, 16);
        if (strncmp(rest, ":\t", 2) == 0 &&
            !sprof_vec_push(&instructions, parse(patterns, address, rest + 2)))
            ck_abort_msg("out of memory");
    }
    for (size_t i = 0; i < SPROF_COUNT_OF(mnemonics); i++)
        regfree(&patterns[i]);
    keep(instructions.items);
    return instructions;
}

const struct listed *listed_at(const listing *instructions, uint64_t address)
{
    size_t count = sprof_vec_count_up_to(instructions, address, address);
    return count > 0 && instructions->items[count - 1].address == address
               ? &instructions->items[count - 1]
               : NULL;
}
