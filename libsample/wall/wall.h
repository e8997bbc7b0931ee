/* The wall clock: a source of looks at the target's threads, and a filter that follows their lives
 * and CPU samples. Between them they give the collector the event "wall-clock". */
#ifndef SPROF_WALL_WALL_H
#define SPROF_WALL_WALL_H

#include "collect/collector.h"
#include "source/source.h"
#include "target/target.h"

struct sprof_wall;

/* False when the options cannot be had with it. */
bool sprof_wall_check(const struct sprof_record_options *options, struct sprof_error *error);

/* Loading its BPF program takes a while, so call it before the run begins. */
struct sprof_wall *sprof_wall_new(const struct sprof_record_options *options,
                                  struct sprof_error *error);

/* The run must have a CPU clock among its events, and outlive it. False when memory runs out. */
bool sprof_wall_add_event(struct sprof_wall *wall, struct sprof_run *run);

/* Takes NULL too. */
void sprof_wall_free(struct sprof_wall *wall);

/* The filter must be the last. */
struct sprof_source sprof_wall_source(struct sprof_wall *wall);
struct sprof_filter sprof_wall_filter(struct sprof_wall *wall);

/* Call it once the target runs, and before the first drain. */
bool sprof_wall_start(struct sprof_wall *wall, const struct sprof_target *target,
                      struct sprof_collector *collector, struct sprof_error *error);

/* Call it after each drain. */
void sprof_wall_drained(struct sprof_wall *wall);

/* After the last drain: counts each thread up to the run's end. */
bool sprof_wall_finish(struct sprof_wall *wall, struct sprof_error *error);

#endif
