/* Words what a module lacks, why, and what to do about it. */
#ifndef SPROF_RESOLVE_NOTES_H
#define SPROF_RESOLVE_NOTES_H

#include "resolve/locate.h"
#include "resolve/packed.h"
#include "sprof/jit.h"

struct sprof_condition {
    enum sprof_identity_match match;
    int open_errno;
    bool has_symbol_table;
    bool has_dwarf;
    bool is_go;
    struct sprof_findings findings;
};

/* For a file or the vDSO. False when nothing is amiss. */
bool sprof_note_binary(const struct sprof_module *module, const struct sprof_condition *condition,
                       struct sprof_error *note);

/* Likewise for a binary that was packed. */
bool sprof_note_packed(const struct sprof_module *module, const struct sprof_packed *packed,
                       struct sprof_error *note);

/* For any other module, when some of its addresses have no saved symbol. */
void sprof_note_unsaved_symbols(const struct sprof_module *module,
                                const struct sprof_jit_process *process, struct sprof_error *note);

#endif
