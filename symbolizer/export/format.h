/* An export format is one file in this folder, and is listed in export.c. */
#ifndef SPROF_EXPORT_FORMAT_H
#define SPROF_EXPORT_FORMAT_H

#include <stdio.h>

#include "analysis/profile.h"

struct sprof_export_format {
    const char *name;
    struct sprof_profile_needs needs;
    bool is_binary; /* and so not for a terminal */
    /* Its caller checks `out` for write errors. */
    bool (*write)(const struct sprof_profile *profile, FILE *out, struct sprof_error *error);
};

extern const struct sprof_export_format sprof_export_bolt;
extern const struct sprof_export_format sprof_export_callgrind;
extern const struct sprof_export_format sprof_export_folded;
extern const struct sprof_export_format sprof_export_html;
extern const struct sprof_export_format sprof_export_perf_script;
extern const struct sprof_export_format sprof_export_pprof;

#endif
