#include "resolve/guard.h"

#include <errno.h>
#include <setjmp.h>

/* libdw gives its handler no argument. */
static _Thread_local jmp_buf escape;

__attribute__((noreturn)) static void leave_work(void)
{
    longjmp(escape, 1);
}

void sprof_guard_dwarf(Dwarf *dwarf)
{
    dwarf_new_oom_handler(dwarf, leave_work);
}

bool sprof_run_guarded(struct sprof_findings *findings, void (*work)(void *context), void *context)
{
    if (findings->out_of_memory)
        return false;
    if (setjmp(escape))
        return sprof_allocated(findings, false);
    errno = 0;
    work(context);
    return sprof_allocated(findings, errno != ENOMEM) && !findings->out_of_memory;
}
