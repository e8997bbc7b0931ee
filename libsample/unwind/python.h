/* CPython's trampolines. On x86-64 they have no frame pointer unless it was built with them, but
 * their frame is always one word, and only they call its interpreter from generated code. */
#ifndef SPROF_UNWIND_PYTHON_H
#define SPROF_UNWIND_PYTHON_H

#include "unwind/roots.h"

struct sprof_walk;

/* Where an image has the interpreter's loop; empty when it has none. */
struct sprof_elf_range sprof_find_python_loop(Elf *elf);

/* Moves the registers on to the caller, if the last frame is a trampoline. */
bool sprof_step_over_python_trampoline(struct sprof_walk *walk);

#endif
