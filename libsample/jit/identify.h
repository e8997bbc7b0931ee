/* Tells which runtime a process is, so that a note can give its own flags. */
#ifndef SPROF_JIT_IDENTIFY_H
#define SPROF_JIT_IDENTIFY_H

#include "jit/origin.h"
#include "process/process.h"
#include "sprof/jit.h"

struct sprof_jit_process sprof_jit_identify(const struct sprof_process *process,
                                            const struct sprof_jit_origin *origin);

#endif
