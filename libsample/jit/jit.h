/* Names generated code from perf maps and jitdumps. A name may be written after its code has run,
 * and an address may be reused, so hits are kept with their times and named later. */
#ifndef SPROF_JIT_JIT_H
#define SPROF_JIT_JIT_H

#include "process/host.h"
#include "process/process.h"
#include "sprof/run.h"

/* Set the first three fields, and zero the rest. */
struct sprof_jit {
    struct sprof_host *host;
    struct sprof_catalog *catalog;
    struct sprof_run *run;

    /* Of the sample in hand, for the caller to set. */
    uint64_t birth;
    uint64_t time_ns;

    struct sprof_map processes;
};

/* The catalog's module for an address of generated code in the sample in hand. Code that replaces
 * other code gets another module. SPROF_NO_ID when memory runs out. */
uint32_t sprof_jit_module(struct sprof_jit *jit, const struct sprof_process *mapped,
                          uint64_t runtime_addr);

/* As sprof_collector_save_symbols. False when memory runs out. */
bool sprof_jit_save(struct sprof_jit *jit, bool last);
void sprof_jit_clear(struct sprof_jit *jit);

#endif
