/* A thread that enables and disables the timers on the target's threads.
 *
 * In bursts, time is cut into cycles of random length, and each has one window at a random place.
 * The window is the cycle's length divided by the burst factor, so every instant is as likely to be
 * sampled as under a steady timer. A thread may wake late, so the timers run for longer than the
 * window, and only the samples inside it count.
 *
 * A steady timer is paused now and then for part of a period, which shifts its phase. */
#ifndef SPROF_COUNTER_PACER_H
#define SPROF_COUNTER_PACER_H

#include "counter/counters.h"

struct sprof_pacer;

/* Starts in gear 0. The counters on threads must stay open until it is stopped. Till then
 * it takes SIGTSTP in the caller's place, between bursts, so that Ctrl-Z leaves none running. */
struct sprof_pacer *sprof_pacer_start(const struct sprof_counters *counters,
                                      struct sprof_error *error);

/* Leaves the timers as they are. Both take NULL too. */
void sprof_pacer_stop(struct sprof_pacer *pacer);
void sprof_pacer_free(struct sprof_pacer *pacer);

/* `gear` is a set of the setup's gear choices. */
void sprof_pacer_shift(struct sprof_pacer *pacer, unsigned gear);

/* How long the target takes to forget that the pacer ran on its CPU. */
void sprof_pacer_set_settling(struct sprof_pacer *pacer, uint64_t longest_ns);

/* An owner is a thread that was opened, with its heirs. Only those that have been busy of late get
 * bursts and pauses; the rest cost nothing as they are. */
void sprof_pacer_saw_busy(struct sprof_pacer *pacer, int32_t owner, uint64_t time_ns);

/* Whether a time is inside a window. Times must not go back from one call to the next. */
bool sprof_pacer_is_in_window(struct sprof_pacer *pacer, uint64_t time_ns);

/* True when there are so many timers that bursts take too much of a CPU. */
bool sprof_pacer_is_overworked(const struct sprof_pacer *pacer);

#endif
