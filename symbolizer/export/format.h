/* An export format is one file in this folder, and is listed in export.c. */
#ifndef SPROF_EXPORT_FORMAT_H
#define SPROF_EXPORT_FORMAT_H

#include "export/with_history.h"
#include "sprof/export.h"
#include "summary/summary.h"

struct sprof_export_job {
    struct sprof_profile *profile;
    const struct sprof_summary *summary;
    const struct sprof_export_options *options;
    FILE *out;
};

struct sprof_export_format {
    const char *name;
    struct sprof_profile_needs needs;
    bool is_binary; /* and so not for a terminal */
    /* It has one of these two, whose caller checks for write errors. */
    sprof_history_writer *write_history;
    bool (*write)(const struct sprof_export_job *job, struct sprof_error *error);
};

extern const struct sprof_export_format sprof_export_bolt;
extern const struct sprof_export_format sprof_export_callgrind;
extern const struct sprof_export_format sprof_export_folded;
extern const struct sprof_export_format sprof_export_html;
extern const struct sprof_export_format sprof_export_perf_script;
extern const struct sprof_export_format sprof_export_pprof;

#endif
