/* The part of a recorder that follows capture: the host, the collector, a catalog of bounded size
 * and the samples' destination. */
#ifndef SPROF_RECORD_PIPELINE_H
#define SPROF_RECORD_PIPELINE_H

#include "collect/collector.h"
#include "record/destination.h"

struct sprof_pipeline {
    struct sprof_host *host;
    struct sprof_catalog *catalog;
    struct sprof_collector *collector;
    struct sprof_destination *destination;
    uint64_t offered;
};

/* Takes a zeroed pipeline, which must not move; close it even after a failure. `options` and `run`
 * must outlive it, and `run` has its start. `probes_stacks` is for the kernel's own stack copy,
 * which stops at a page that was never touched. */
bool sprof_pipeline_open(struct sprof_pipeline *pipeline,
                         const struct sprof_record_options *options, bool probes_stacks,
                         struct sprof_run *run, struct sprof_error *error);

/* First bring the run's end up to date, and for a flush, a rotation or the finish its tallies. */
bool sprof_pipeline_commit(struct sprof_pipeline *pipeline, enum sprof_occasion occasion,
                           struct sprof_error *error);

/* After a failure: waits until the file has all that it will get, and hands it over. */
void sprof_pipeline_abandon(struct sprof_pipeline *pipeline);

/* Sets the samples, bytes and trouble. */
void sprof_pipeline_describe(const struct sprof_pipeline *pipeline,
                             struct sprof_record_progress *progress);

void sprof_pipeline_close(struct sprof_pipeline *pipeline);

#endif
