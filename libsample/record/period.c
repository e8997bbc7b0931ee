#include "record/period.h"

#include "event/attr.h"
#include "support/clock.h"
#include "support/vec.h"

/* Some tallies are estimates that may fall a little. The next periods make up for that. */
static struct sprof_tally since(struct sprof_tally whole, uint64_t earlier)
{
    return (struct sprof_tally){whole.known, whole.value - SPROF_MIN(whole.value, earlier)};
}

static bool is_amount(int tally)
{
    return tally != SPROF_RUN_START_NS && tally != SPROF_RUN_END_NS &&
           tally != SPROF_RUN_WALL_START_NS && tally != SPROF_RUN_ENDING &&
           tally != SPROF_RUN_ENDING_CODE;
}

static void update_tallies(struct sprof_period *period, const struct sprof_run *whole)
{
    struct sprof_tally *tallies = period->run.tallies;
    for (int i = 0; i < SPROF_RUN_TALLY_COUNT; i++)
        if (is_amount(i))
            tallies[i] = since(whole->tallies[i], period->earlier[i]);
        else if (i == SPROF_RUN_END_NS || !tallies[i].known)
            tallies[i] = whole->tallies[i];
    if (!tallies[SPROF_RUN_KERNEL_NS].known)
        return;
    uint64_t cpu_ns = tallies[SPROF_RUN_CPU_NS].value;
    uint64_t kernel_ns = SPROF_MIN(tallies[SPROF_RUN_KERNEL_NS].value, cpu_ns);
    sprof_tally_set(&tallies[SPROF_RUN_KERNEL_NS], kernel_ns);
    sprof_tally_set(&tallies[SPROF_RUN_USER_NS], cpu_ns - kernel_ns);
}

static bool update_events(struct sprof_period *period, const struct sprof_run *whole)
{
    struct sprof_run *run = &period->run;
    for (uint32_t event = 0; event < whole->event_count; event++) {
        if (event == run->event_count && !sprof_run_add_event(run, &whole->events[event]))
            return false;
        for (int i = 0; i < SPROF_EVENT_TALLY_COUNT; i++)
            run->events[event].tallies[i] =
                since(whole->events[event].tallies[i], period->earlier_events[event][i]);
    }
    return true;
}

static bool update_texts(struct sprof_period *period, const struct sprof_run *whole)
{
    for (uint32_t i = 0; i < whole->property_count; i++)
        if (!sprof_run_set_property(&period->run, whole->properties[i].key,
                                    whole->properties[i].value))
            return false;
    for (; period->notes_taken < whole->note_count; period->notes_taken++)
        if (!sprof_run_note(&period->run, "%s", whole->notes[period->notes_taken]))
            return false;
    return true;
}

bool sprof_period_update(struct sprof_period *period, const struct sprof_run *whole)
{
    update_tallies(period, whole);
    return update_events(period, whole) && update_texts(period, whole);
}

void sprof_period_next(struct sprof_period *period)
{
    struct sprof_run *run = &period->run;
    for (int i = 0; i < SPROF_RUN_TALLY_COUNT; i++)
        period->earlier[i] += is_amount(i) ? run->tallies[i].value : 0;
    for (uint32_t event = 0; event < run->event_count; event++)
        for (int i = 0; i < SPROF_EVENT_TALLY_COUNT; i++)
            period->earlier_events[event][i] += run->events[event].tallies[i].value;
    uint64_t start_ns = run->tallies[SPROF_RUN_END_NS].value;
    sprof_run_clear(run);
    period->notes_taken = 0;
    /* Read afresh, since over weeks the wall clock gets set. */
    uint64_t age_ns = sprof_clock_ns(SPROF_SAMPLE_CLOCK) - start_ns;
    sprof_tally_set(&run->tallies[SPROF_RUN_WALL_START_NS],
                    sprof_clock_ns(CLOCK_REALTIME) - age_ns);
    sprof_tally_set(&run->tallies[SPROF_RUN_START_NS], start_ns);
}
