#include "view/history.h"

#include <inttypes.h>

static void note_ranges(struct sprof_table *table, const struct sprof_history *history)
{
    const uint64_t *counts = history->range_counts;
    uint64_t unchecked = counts[SPROF_RANGE_UNCHECKED];
    uint64_t rejected = counts[SPROF_RANGE_REJECTED];
    uint64_t all = counts[SPROF_RANGE_VALID] + unchecked + rejected;
    uint64_t gaps = table->profile->links.tallies[history->event].gaps;
    if (gaps > 0 && all == 0)
        sprof_table_note(table, "the histories leave out some kinds of branch, so what ran between "
                                "their entries is unknown: record with -j any");
    else if (gaps > 0)
        sprof_table_note(table,
                         "the histories have %" PRIu64 " gap%s, across which nothing is counted",
                         gaps, gaps == 1 ? "" : "s");
    if (rejected > 0)
        sprof_table_note(table,
                         "%" PRIu64 " of %" PRIu64 " ranges between branches (%.1f%%) cannot have "
                         "run straight through, and are left out",
                         rejected, all, 100 * (double)rejected / (double)all);
    if (unchecked > 0)
        sprof_table_note(
            table,
            "%" PRIu64 " of %" PRIu64 " ranges between branches (%.1f%%) have no code "
            "to check them against: they count no blocks, and only branches seen taken",
            unchecked, all, 100 * (double)unchecked / (double)all);
}

void sprof_note_history(struct sprof_table *table, const struct sprof_history *history)
{
    const struct sprof_profile *profile = table->profile;
    uint64_t samples = profile->links.tallies[history->event].samples;
    if (history->is_stepped)
        sprof_table_note(table,
                         "the branch history is stepped, in %" PRIu64 " bursts: it is weighted by "
                         "time, and has no mispredicts or cycles",
                         samples);
    else if (profile->events.count > 1 ||
             samples < profile->events.items[history->event].kept.samples)
        sprof_table_note(table, "the branch history is from %" PRIu64 " samples of %s", samples,
                         profile->events.items[history->event].name);
    note_ranges(table, history);
}

void sprof_note_scale(struct sprof_table *table, const struct sprof_history *history,
                      enum sprof_scale scale)
{
    const char *event = table->profile->events.items[history->event].name;
    if (scale == SPROF_SCALE_RELATIVE)
        sprof_table_note(table,
                         "executions are relative: the times that the histories show a "
                         "block, which favours code with many samples%s",
                         history->is_stepped ? "" : "; record with -e branches -b for true counts");
    else
        sprof_table_note(
            table, "executions are absolute estimates, from the period of %s in %s", event,
            scale == SPROF_SCALE_TAKEN_BRANCHES ? "taken branches" : "branches, taken or not");
}

bool sprof_fill_from_history(struct sprof_table *table, sprof_history_filler *fill,
                             struct sprof_error *error)
{
    struct sprof_code code = sprof_code_empty(table->profile);
    struct sprof_history history;
    bool ok = sprof_history_build(&history, &code, error) && fill(table, &history, error);
    if (ok && history.event != SPROF_NO_ID)
        sprof_note_history(table, &history);
    if (code.saw_foreign_code)
        sprof_table_note(table, "code for another architecture is not disassembled: run the report "
                                "on a machine of the recorded kind");
    table->failed |= code.failed;
    sprof_history_clear(&history);
    sprof_code_clear(&code);
    return ok;
}

static bool find_place(struct sprof_table *table, struct sprof_position at,
                       struct sprof_place *place)
{
    table->failed |= !sprof_profile_place_at(table->profile, (uint32_t)at.module, at.offset, place);
    return !table->failed;
}

static struct sprof_subject subject_of(const struct sprof_table *table,
                                       const struct sprof_frame *frame, uint64_t address)
{
    struct sprof_subject subject = sprof_line_subject(table->profile, frame);
    subject.address = address;
    return subject;
}

struct sprof_subject sprof_position_subject(struct sprof_table *table, struct sprof_position at)
{
    struct sprof_place place;
    return find_place(table, at, &place) ? subject_of(table, place.frames, place.address)
                                         : (struct sprof_subject){0};
}

struct sprof_subject sprof_target_subject(struct sprof_table *table,
                                          const struct sprof_subject *from,
                                          struct sprof_position to, enum sprof_branch_kind kind)
{
    struct sprof_place place;
    struct sprof_place call;
    if (!find_place(table, to, &place))
        return (struct sprof_subject){0};
    if (kind == SPROF_KIND_RETURN && place.frames->line > 0 &&
        find_place(table, (struct sprof_position){to.module, to.offset - 1}, &call))
        return subject_of(table, call.frames, place.address);
    uint32_t frame = sprof_is_call(kind) ? place.frame_count - 1 : 0;
    while (frame + 1 < place.frame_count &&
           sprof_profile_function(table->profile, &place.frames[frame]) != from->function)
        frame++;
    return subject_of(table, &place.frames[frame], place.address);
}

const char *sprof_subject_where(struct sprof_table *table, const struct sprof_subject *subject)
{
    if (subject->file && subject->line)
        return sprof_subject_part(table, subject, &sprof_text_line).text;
    return sprof_table_printf(table, "%s+0x%" PRIx64, sprof_module_name(subject->module),
                              subject->address);
}

const char *sprof_target_words(struct sprof_table *table, const struct sprof_subject *from,
                               const struct sprof_subject *to, bool is_call)
{
    bool is_elsewhere = to->function != from->function;
    if (to->function->is_named && (is_call || (is_elsewhere && !to->line)))
        return to->function->short_name;
    if (to->line && !is_elsewhere && to->file == from->file)
        return sprof_table_printf(table, "line %" PRIu32, to->line);
    if (!to->line && to->module == from->module)
        return sprof_table_printf(table, "0x%" PRIx64, to->address);
    const char *where = sprof_subject_where(table, to);
    if (!where || !is_elsewhere || !to->function->is_named)
        return where;
    return sprof_table_printf(table, "%s (%s)", to->function->short_name, where);
}
