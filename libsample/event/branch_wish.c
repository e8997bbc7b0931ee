#include "event/branch_wish.h"

#include <linux/perf_event.h>
#include <string.h>

#include "support/vec.h"

#define BRANCH(name) PERF_SAMPLE_BRANCH_##name
#define CALL_STACK_FILTER (BRANCH(USER) | BRANCH(CALL_STACK) | BRANCH(NO_FLAGS) | BRANCH(NO_CYCLES))
#define KINDS                                                                                      \
    (BRANCH(ANY) | BRANCH(ANY_CALL) | BRANCH(ANY_RETURN) | BRANCH(IND_CALL) | BRANCH(COND) |       \
     BRANCH(IND_JUMP) | BRANCH(CALL) | BRANCH(ABORT_TX))

static const struct {
    const char *name;
    uint64_t bit;
} filters[] = {
    {"u", BRANCH(USER)},
    {"k", BRANCH(KERNEL)},
    {"hv", BRANCH(HV)},
    {"any", BRANCH(ANY)},
    {"any_call", BRANCH(ANY_CALL)},
    {"any_ret", BRANCH(ANY_RETURN)},
    {"ind_call", BRANCH(IND_CALL)},
    {"ind_jmp", BRANCH(IND_JUMP)},
    {"call", BRANCH(CALL)},
    {"cond", BRANCH(COND)},
    {"abort_tx", BRANCH(ABORT_TX)},
    {"in_tx", BRANCH(IN_TX)},
    {"no_tx", BRANCH(NO_TX)},
    {"no_flags", BRANCH(NO_FLAGS)},
    {"no_cycles", BRANCH(NO_CYCLES)},
    {"save_type", BRANCH(TYPE_SAVE)},
};

static uint64_t bit_named(const char *name, size_t length)
{
    for (size_t i = 0; i < SPROF_COUNT_OF(filters); i++)
        if (strlen(filters[i].name) == length && strncasecmp(name, filters[i].name, length) == 0)
            return filters[i].bit;
    return 0;
}

static bool parse_filter(const char *text, uint64_t *filter, struct sprof_error *error)
{
    do {
        text += strspn(text, ", ");
        size_t length = strcspn(text, ", ");
        uint64_t bit = bit_named(text, length);
        if (bit == 0)
            return sprof_fail(error,
                              "unknown branch filter \"%.*s\": use any, any_call, any_ret, call, "
                              "ind_call, ind_jmp or cond, with u or k if needed",
                              (int)length, text);
        *filter |= bit;
        text += length;
    } while (*text != '\0');
    return true;
}

bool sprof_branch_wish_of(const struct sprof_record_options *options,
                          struct sprof_branch_wish *wish, struct sprof_error *error)
{
    *wish = (struct sprof_branch_wish){.insists = options->branches == SPROF_BRANCHES_LBR ||
                                                  options->branch_filter};
    if (options->unwind == SPROF_UNWIND_LBR && options->max_callers > 0) {
        if (wish->insists)
            return sprof_fail(error, "the LBR holds either call stacks (--unwind lbr) or branch "
                                     "history, not both");
        *wish = (struct sprof_branch_wish){CALL_STACK_FILTER, true};
        return true;
    }
    if (options->branches == SPROF_BRANCHES_NONE || options->branches == SPROF_BRANCHES_STEP)
        return !wish->insists || sprof_fail(error, "give either -j or --branches none, not both");
    if (options->branch_filter && !parse_filter(options->branch_filter, &wish->filter, error))
        return false;
    if (!(wish->filter & KINDS))
        wish->filter |= BRANCH(ANY);
    return true;
}
