/* Writes the attachments that sprof/jit.h reads. All give false when memory runs out. */
#ifndef SPROF_JIT_ATTACHMENTS_H
#define SPROF_JIT_ATTACHMENTS_H

#include "jit/fingerprint.h"
#include "sprof/jit.h"

bool sprof_attach_jit_process(struct sprof_catalog *catalog, uint32_t module,
                              const struct sprof_jit_process *process);
bool sprof_attach_jit_line(struct sprof_catalog *catalog, uint32_t module, uint64_t addr,
                           struct sprof_jit_line line);
bool sprof_attach_fingerprint(struct sprof_catalog *catalog, uint32_t module,
                              const struct sprof_code_block *block);

/* The attachment's id, or SPROF_NO_ID. */
uint32_t sprof_attach_jit_name(struct sprof_catalog *catalog, uint32_t module, uint64_t addr,
                               const char *name);

#endif
