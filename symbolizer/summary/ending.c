#include "summary/ending.h"

#include <stdio.h>
#include <string.h>

#include "support/vec.h"

static const struct {
    const char *name;
    const char *words;
} kinds[] = {
    [SPROF_ENDING_UNKNOWN] = {NULL, ""},
    [SPROF_ENDING_EXIT] = {"exit", "the command exited with status"},
    [SPROF_ENDING_SIGNAL] = {"signal", "the command died of"},
    [SPROF_ENDING_UNFINISHED_AT_DURATION] = {"unfinished-at-duration",
                                             "the command was still running at --duration"},
    [SPROF_ENDING_UNFINISHED_AT_INTERRUPT] =
        {"unfinished-at-interrupt", "the command was still running when sprof was interrupted"},
    [SPROF_ENDING_TARGET_ENDED] = {"target-ended", "the target ended"},
    [SPROF_ENDING_DURATION] = {"duration", "sampling stopped at --duration"},
    [SPROF_ENDING_INTERRUPT] = {"interrupt", "sampling stopped when sprof was interrupted"},
    [SPROF_ENDING_ROTATION] = {"rotation", "sampling went on in the next file"},
};

struct sprof_ending sprof_ending_of(const struct sprof_run *run)
{
    uint64_t kind = run->tallies[SPROF_RUN_ENDING].value;
    return (struct sprof_ending){.kind = kind < SPROF_COUNT_OF(kinds) ? (enum sprof_ending_kind)kind
                                                                      : SPROF_ENDING_UNKNOWN,
                                 .code = (uint8_t)run->tallies[SPROF_RUN_ENDING_CODE].value,
                                 .has_recordings = true};
}

bool sprof_endings_equal(const struct sprof_ending *left, const struct sprof_ending *right)
{
    return left->kind == right->kind && left->code == right->code;
}

/* Of a series of rotated files, the last says how the run ended. */
void sprof_ending_add(struct sprof_ending *all, const struct sprof_ending *more)
{
    if (!all->has_recordings || all->kind == SPROF_ENDING_ROTATION)
        *all = *more;
    else if (more->kind != SPROF_ENDING_ROTATION && !sprof_endings_equal(all, more))
        *all = (struct sprof_ending){.has_recordings = true, .is_mixed = true};
}

const char *sprof_ending_name(const struct sprof_ending *ending)
{
    return ending->is_mixed ? "mixed" : kinds[ending->kind].name;
}

struct sprof_ending_words sprof_describe_ending(const struct sprof_ending *ending)
{
    struct sprof_ending_words words;
    const char *start =
        ending->is_mixed ? "not all are known to have ended alike" : kinds[ending->kind].words;
    const char *signal_name = sigabbrev_np((int)ending->code);
    if (ending->kind == SPROF_ENDING_EXIT)
        snprintf(words.text, sizeof(words.text), "%s %u", start, ending->code);
    else if (ending->kind != SPROF_ENDING_SIGNAL)
        snprintf(words.text, sizeof(words.text), "%s", start);
    else if (signal_name)
        snprintf(words.text, sizeof(words.text), "%s SIG%s", start, signal_name);
    else
        snprintf(words.text, sizeof(words.text), "%s signal %u", start, ending->code);
    return words;
}
