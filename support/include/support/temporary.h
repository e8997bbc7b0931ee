/* Where temporary files go. */
#ifndef SPROF_SUPPORT_TEMPORARY_H
#define SPROF_SUPPORT_TEMPORARY_H

#include <stdio.h>
#include <stdlib.h>

static inline const char *sprof_temporary_folder(void)
{
    const char *folder = secure_getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

#endif
