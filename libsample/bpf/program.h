/* sprof's BPF program, loaded. Nothing is pinned, so all of it goes when the process ends. */
#ifndef SPROF_BPF_PROGRAM_H
#define SPROF_BPF_PROGRAM_H

#include <stdint.h>

#include "bpf/piece.h"
#include "sprof/error.h"

#define SPROF_BPF_REMEDY "root, or CAP_PERFMON with CAP_BPF"

/* What the program does at an event's overflow; a set of these. */
enum sprof_bpf_job {
    SPROF_BPF_FILTERS = 1 << 0, /* keeps the samples of marked processes alone */
    SPROF_BPF_COPIES = 1 << 1,  /* writes the stack ahead of the sample */
    SPROF_BPF_PROBES = 1 << 2,  /* counts a probe's hits, and writes its samples to the event */
};

struct sprof_bpf_options {
    unsigned job_sets; /* bit N: some event will have the set of jobs N */
    bool trackers_are_on_threads;
    bool follows_frame_pointers; /* where a copy does not reach the top of its stack */
    uint32_t probe_count;        /* above the index of any event that is a probe; 0 for none */
    bool reads_sleepers;
};

struct sprof_bpf;

/* NULL when it was not built or is refused, and then `refusal` says why. */
struct sprof_bpf *sprof_bpf_load(struct sprof_bpf_options options, struct sprof_error *refusal);

/* Takes NULL too. */
void sprof_bpf_free(struct sprof_bpf *bpf);

/* These return 0 or the errno. */

/* Gives the jobs to an event, and to those that inherit from it. */
int sprof_bpf_attach(const struct sprof_bpf *bpf, int event_fd, unsigned jobs);

/* Stacks that are copied on `cpu` go to this event, of the kind PERF_COUNT_SW_BPF_OUTPUT. */
int sprof_bpf_set_output(const struct sprof_bpf *bpf, int cpu, int event_fd);

/* The samples that a probe takes on `cpu` go to this event, of that kind too. */
int sprof_bpf_set_probe_output(const struct sprof_bpf *bpf, uint32_t event, int cpu, int event_fd);

/* Marks a process that has no mark. The program marks those that it starts. */
int sprof_bpf_mark(const struct sprof_bpf *bpf, int pidfd, enum sprof_membership membership);

/* Of a thread that is asleep, as in a piece. False when they cannot be had. */
bool sprof_bpf_read_registers(const struct sprof_bpf *bpf, int32_t tid,
                              uint64_t registers[SPROF_PIECE_REGISTERS]);

/* In bytes. The second is for stacks whose top is unknown. */
void sprof_bpf_limit_copies(struct sprof_bpf *bpf, uint32_t limit, uint32_t blind_limit);

/* What sprof_bpf_link_probe takes. It stays the program's. */
int sprof_bpf_probe_fd(const struct sprof_bpf *bpf);

/* Counts the hits of a uprobe's perf event for `event`. A descriptor that holds both, or minus the
 * errno. */
int sprof_bpf_link_probe(int program_fd, int uprobe_fd, uint32_t event);

/* Shared with the program. */
struct sprof_probe_state *sprof_bpf_probe(const struct sprof_bpf *bpf, uint32_t event);
void sprof_bpf_stop_probes(const struct sprof_bpf *bpf);

#endif
