#include "diff/comparable.h"

#include <math.h>

/* A smaller loss counts as unsampled cost. */
static const double NOTABLE_LOSS = 0.01;
/* A recorder stops a little late, and more so on a busy machine. */
static const double LENGTH_SLACK = 0.01;
static const double LENGTH_SLACK_S = 0.05;

static bool check_ending(const struct sprof_evidence *run, struct sprof_error *reason)
{
    enum sprof_ending_kind kind = run->ending.kind;
    if (kind != SPROF_ENDING_SIGNAL && kind != SPROF_ENDING_UNFINISHED_AT_DURATION &&
        kind != SPROF_ENDING_UNFINISHED_AT_INTERRUPT)
        return true;
    return sprof_fail(reason, "in %s %s, so part of its work may be missing: record it to its end",
                      run->path, sprof_describe_ending(&run->ending).text);
}

static bool check_run(const struct sprof_evidence *run, struct sprof_error *reason)
{
    if (run->is_partial)
        return sprof_fail(reason, "%s is incomplete or damaged: record it again", run->path);
    if (!check_ending(run, reason))
        return false;
    if (run->lost_share >= NOTABLE_LOSS)
        return sprof_fail(reason,
                          "%s lost %.1f%% of its samples: record it at a lower rate (-F, -c)",
                          run->path, 100 * run->lost_share);
    return true;
}

/* Nothing but its length says how much of the target's work such a recording holds. */
static bool is_window(const struct sprof_evidence *run)
{
    enum sprof_ending_kind kind = run->ending.kind;
    return kind == SPROF_ENDING_DURATION || kind == SPROF_ENDING_INTERRUPT ||
           kind == SPROF_ENDING_ROTATION;
}

static bool is_unknown(const struct sprof_evidence *run)
{
    return run->ending.kind == SPROF_ENDING_UNKNOWN;
}

static bool check_lengths(const struct sprof_evidence *first, const struct sprof_evidence *second,
                          struct sprof_error *reason)
{
    double slack_s = fmax(LENGTH_SLACK * first->duration_s, LENGTH_SLACK_S);
    if (fabs(first->duration_s - second->duration_s) <= slack_s)
        return true;
    return sprof_fail(reason,
                      "%s covers %.2f s of its target and %s %.2f s: give both one --duration, or "
                      "put the command that makes the load after the target",
                      first->path, first->duration_s, second->path, second->duration_s);
}

/* `known` says how it ended. A run that does not is taken to have ended well. */
static bool check_pair(const struct sprof_evidence *known, const struct sprof_evidence *other,
                       struct sprof_error *reason)
{
    if (is_window(known) && (is_window(other) || is_unknown(other)))
        return check_lengths(known, other, reason);
    if (is_unknown(other) ? known->ending.code == 0
                          : sprof_endings_equal(&known->ending, &other->ending))
        return true;
    if (is_unknown(other))
        return sprof_fail(reason, "in %s %s, and %s does not say how it ended: record that again",
                          known->path, sprof_describe_ending(&known->ending).text, other->path);
    return sprof_fail(reason, "the runs ended differently: in %s %s, and in %s %s", known->path,
                      sprof_describe_ending(&known->ending).text, other->path,
                      sprof_describe_ending(&other->ending).text);
}

bool sprof_runs_are_comparable(const sprof_evidence_list *runs, struct sprof_error *reason)
{
    const struct sprof_evidence *known = NULL;
    bool has_samples[SPROF_SIDES] = {0};
    for (size_t i = 0; i < runs->count; i++) {
        const struct sprof_evidence *run = &runs->items[i];
        if (!check_run(run, reason))
            return false;
        known = known || is_unknown(run) ? known : run;
        has_samples[run->side] |= run->has_samples;
    }
    for (size_t i = 0; known && i < runs->count; i++)
        if (!check_pair(known, &runs->items[i], reason))
            return false;
    if (!has_samples[SPROF_BEFORE] || !has_samples[SPROF_AFTER])
        return sprof_fail(reason, "a side has no samples: check the filters and the event, or "
                                  "record for longer");
    return true;
}
