/* A view is one file in this folder. Those that --by names are listed in view.c. */
#ifndef SPROF_VIEW_VIEW_H
#define SPROF_VIEW_VIEW_H

#include "table/charge.h"
#include "table/columns.h"

struct sprof_view_request;

struct sprof_view {
    const char *name;
    struct sprof_profile_needs needs;
    /* Besides the costs; ends with NULL. Without any, `fill` adds the columns and the costs. */
    const struct sprof_column *const *columns;
    enum sprof_order order; /* unless the user gives one */
    bool is_tree;
    bool has_no_totals; /* as with `name_cell` */
    size_t text_rows;   /* unless the user gives a number; 0: as many as other views */

    /* One of these three gives it rows. */
    sprof_frame_namer *name_frame; /* by the frame alone */
    sprof_cell_namer *name_cell;
    bool (*fill)(struct sprof_table *table, const struct sprof_view_request *request,
                 struct sprof_error *error);
};

extern const struct sprof_view sprof_view_function, sprof_view_line, sprof_view_instruction,
    sprof_view_file, sprof_view_module, sprof_view_thread, sprof_view_process, sprof_view_cpu,
    sprof_view_block, sprof_view_branch, sprof_view_path, sprof_view_tree, sprof_view_callers,
    sprof_view_callees, sprof_view_field, sprof_view_type, sprof_view_field_users,
    sprof_view_python, sprof_view_command, sprof_view_time, sprof_view_state, sprof_view_wait,
    sprof_view_data, sprof_view_level, sprof_view_sharing;

/* The view that --by names, in any letter case. */
const struct sprof_view *sprof_view_named(const char *name, struct sprof_error *error);

struct sprof_view_request {
    const struct sprof_view *view;
    const char *argument; /* the value of the view's option */
    bool *chosen; /* marks functions by id, in place of an argument that names them; or NULL */
    enum sprof_order order;
    size_t top;           /* the most rows that will be shown; 0: not limited by the user */
    double least_share;   /* of a tree's rows that will be shown */
    uint64_t interval_ns; /* of --by time; 0: its own choice */
    bool shows_samples;   /* in text, even where there is little room */
    bool may_stream;      /* all rows will be printed as data, so none need be kept */
    bool is_overview;     /* leaves out the text columns that it can do without */
};

/* Gives an empty table its columns and rows, not yet arranged. */
bool sprof_view_fill(struct sprof_table *table, const struct sprof_view_request *request,
                     struct sprof_error *error);

/* The columns of a row that is a function. */
extern const struct sprof_column *const sprof_function_columns[];

#endif
