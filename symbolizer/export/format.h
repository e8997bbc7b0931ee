/* An export format is one file in this folder, and is listed in export.c. */
#ifndef SPROF_EXPORT_FORMAT_H
#define SPROF_EXPORT_FORMAT_H

#include "export/with_history.h"
#include "sprof/export.h"
#include "summary/summary.h"

/* What stands before a stack's outermost frame. */
enum sprof_stack_root {
    SPROF_ROOT_NONE,
    SPROF_ROOT_COMMAND,
    SPROF_ROOT_PROCESS,
    SPROF_ROOT_THREAD
};

struct sprof_export_job {
    struct sprof_profile *profile;
    const struct sprof_summary *summary;
    const struct sprof_export_options *options;
    FILE *out;
    enum sprof_stack_root root;
};

struct sprof_export_format {
    const char *name;
    const char *extensions; /* of files that are taken to be in this format; or NULL */
    struct sprof_profile_needs needs;
    bool has_roots;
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
