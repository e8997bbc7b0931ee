/* V8's builtins and bytecode handlers: generated code that is linked into node without CFI. */
#ifndef SPROF_UNWIND_V8_H
#define SPROF_UNWIND_V8_H

#include "unwind/eh_frame.h"

/* Zeroed at first, for each image. */
struct sprof_v8_search {
    bool is_done;
    bool holds_v8;
};

/* For an address that no CFI covers. */
bool sprof_is_v8_builtin(struct sprof_v8_search *search, Elf *elf,
                         const struct sprof_eh_frame *eh_frame, uint64_t elf_addr);

#endif
